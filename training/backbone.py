"""The backbone: a pretrained encoder, fine-tuned to tell diagnoses apart on any camera."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cornerpoint.descriptor.hybrid import IMAGE_NETWORK
from cornerpoint.imaging.backbone import SIDE
from cornerpoint.imaging.windows import Window, cut, lesion_window
from training.artifacts import clutter
from training.cameras import as_bytes, recolored, refocused, shaded
from training.networks import BATCH, Encoder, diagnosis_loss, export, principal_axes, train

ENCODER = "convnext_pico.d1_in1k"
EXAMPLES = 260_000
SIZES = {0.45: 128, 0.8: 160, 1.0: 192}
"""Up to each share of the training, the examples' size. Small ones cost far less."""
RATE = 4e-4
RATE_DECAY = 0.55
"""Each earlier stage learns this much more slowly."""
WHITENING = 0.15
"""The diagnoses take nearly all the variance. This gives a lesion's other traits a say."""


class Backbone(nn.Module):
    def __init__(self, class_count):
        super().__init__()
        self.encoder = Encoder(ENCODER, drop_path=0.15)
        self.norm = nn.LayerNorm(self.encoder.widths[-1])
        self.classifier = nn.Linear(self.encoder.widths[-1], class_count, bias=False)

    def cells(self, pixels):
        """Return the features of each cell of the last map, shape (n, h, w, channels)."""
        return self.norm(self.encoder(pixels)[-1].permute(0, 2, 3, 1))

    def forward(self, pixels):
        # A cosine classifier, since cases are compared by direction.
        pooled = functional.dropout(self.cells(pixels).mean((1, 2)), 0.1, self.training)
        return 12 * functional.normalize(pooled) @ functional.normalize(self.classifier.weight).T


def example(rng, picture, window, size):
    """Return the lesion's window, misplaced as a found mask may be, on another camera."""
    x, y = rng.normal(window[:2], 0.05 * window.side)
    side = window.side * 2 ** rng.uniform(-0.4, 0.35)
    degrees = rng.uniform(0, 360) if rng.random() < 0.75 else 90 * rng.integers(4)
    layers = cut(picture.load(), Window(x, y, side), size, degrees)[:: rng.choice([1, -1])]
    pixels, mask = layers[..., :3].copy(), layers[..., 3] / np.float32(255)
    pixels = shaded(rng, refocused(rng, recolored(rng, pixels, rng.choice([0.3, 1, 1]))))
    if rng.random() < 0.4:
        clutter(rng, pixels, mask, 1)
    return as_bytes(pixels)


def _window(picture):
    return lesion_window(picture.load()[..., 3] > 0)


def build(job):
    return Backbone(len(job.classes.names)).to(memory_format=torch.channels_last)


def fit(model, job):
    rng, pictures, classes = np.random.default_rng(0), job.pictures, job.classes
    windows = [_window(picture) for picture in pictures]
    chances, allowed = classes.chances, torch.from_numpy(classes.allowed)

    def loss_at(share):
        size = next(size for end, size in SIZES.items() if share < end)
        chosen = rng.choice(len(pictures), BATCH, p=chances)
        pixels = np.stack([example(rng, pictures[one], windows[one], size) for one in chosen])
        return diagnosis_loss(model(torch.from_numpy(pixels)), allowed[chosen])

    def rate_of(name):
        if not name.startswith("encoder"):
            return 3 * RATE
        return RATE * RATE_DECAY ** (3 - int(name.split(".")[2]))

    train("backbone", model, job.share_of(EXAMPLES / BATCH), rate_of, loss_at)


class Embedder(nn.Module):
    def __init__(self, backbone, projection):
        super().__init__()
        self.backbone, self.projection = backbone, projection

    def forward(self, pixels):
        return self.projection(self.backbone.cells(pixels))


@torch.no_grad()
def write(model, job, path):
    rng, pooled = np.random.default_rng(1), []
    for _ in range(4 + job.share_of(60)):
        chosen = rng.choice(len(job.pictures), BATCH, p=job.classes.chances)
        pictures = [job.pictures[one] for one in chosen]
        pixels = np.stack([example(rng, one, _window(one), SIDE) for one in pictures])
        pooled.append(model.cells(torch.from_numpy(pixels)).mean((1, 2)))
    projection = principal_axes(torch.cat(pooled), IMAGE_NETWORK.size, WHITENING)
    blank = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
    export(Embedder(model, projection), blank, ["cells"], path)
