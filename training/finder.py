"""The mask finder: a U-Net on a pretrained encoder, which also says what the picture shows."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cornerpoint.imaging.finder import SIDE
from training.frames import example
from training.networks import BATCH, Encoder, export, train

ENCODER = "convnext_atto.d2_in1k"
EXAMPLES = 130_000
WIDTHS = (32, 48, 64, 64)


def _layer(inputs, outputs, size):
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Finder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Encoder(ENCODER, drop_path=0.0)
        widths = self.encoder.widths
        self.sides = nn.ModuleList(_layer(*pair, 1) for pair in zip(widths, WIDTHS, strict=True))
        # The last gives each cell of the finest map its 4×4 pixels.
        finer = (WIDTHS[0], *WIDTHS[:-1])
        self.mixes = nn.ModuleList(_layer(*pair, 3) for pair in zip(WIDTHS, finer, strict=True))
        self.outline = nn.Conv2d(WIDTHS[0], 16, 1)
        self.subject = nn.Sequential(nn.LayerNorm(widths[-1]), nn.Linear(widths[-1], 3))

    def forward(self, pixels):
        """Return log-odds of lesion, (n, h, w), and logits of lesion, bare skin, other thing."""
        stages, maps = self.encoder(pixels), 0
        for level in reversed(range(len(stages))):
            maps = self.mixes[level](maps + self.sides[level](stages[level]))
            if level:
                maps = functional.interpolate(maps, scale_factor=2, mode="bilinear")
        logits = functional.pixel_shuffle(self.outline(maps), 4)[:, 0]
        return logits, self.subject(stages[-1].mean((2, 3)))


def _outline_loss(logits, masks):
    """Cross-entropy keeps the odds honest, and Dice gives small lesions their due."""
    found = logits.sigmoid()
    dice = (2 * (found * masks).sum((1, 2)) + 10) / ((found + masks).sum((1, 2)) + 10)
    errors = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none")
    return errors.mean((1, 2)) + 1 - dice


def build(job):
    return Finder().to(memory_format=torch.channels_last)


def fit(model, job):
    rng, pictures = np.random.default_rng(0), job.pictures
    if not any(picture.has_mask for picture in pictures):
        print("No picture has a mask, so the finder learns rough outlines from a threshold.")
        pictures = [picture._replace(has_mask=True) for picture in pictures]
    # Rare diagnoses have the hardest outlines. A picture without a mask only shows a lesion.
    chances = job.classes.chances + 1 / len(pictures)
    chances *= [1 if picture.has_mask else 0.4 for picture in pictures]

    def loss_at(_):
        chosen = rng.choice(len(pictures), BATCH, p=chances / chances.sum())
        examples = zip(*(example(rng, pictures[index]) for index in chosen), strict=True)
        pixels, masks, has_mask, subjects = (torch.from_numpy(np.stack(part)) for part in examples)
        logits, guesses = model(pixels)
        outline = (_outline_loss(logits.float(), masks) * has_mask).mean()
        return outline + 0.15 * functional.cross_entropy(guesses, subjects, label_smoothing=0.01)

    def rate_of(name):
        return 4e-4 if name.startswith("encoder") else 3e-3

    train("finder", model, job.share_of(EXAMPLES / BATCH), rate_of, loss_at)


def write(model, job, path):
    export(model, torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8), ["logits", "subjects"], path)
