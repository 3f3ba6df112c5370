"""The diagram network: it reads the papers' 11 diagrams, as many cameras would give them."""

from contextlib import suppress

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cornerpoint.descriptor.hybrid import DIAGRAM_NETWORK
from cornerpoint.descriptor.published import PUBLISHED
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.decoding import fitted, resized
from cornerpoint.imaging.grids import LONGEST_PICTURE
from cornerpoint.imaging.masks import resized_mask
from cornerpoint.imaging.windows import Pose, squeezed
from cornerpoint.topology.diagrams import finite_points
from cornerpoint.topology.histograms import BINS, PROFILE_SIZE, profiles
from training.cameras import recolored, refocused
from training.networks import diagnosis_loss, export, principal_axes, train

MEASUREMENTS = 50_000
STEPS, BATCH, WIDTH = 2_500, 256, 384
# The counts by bin say less than the summaries, so noise is allowed to drown more of them.
NOISE = 0.3
EMPHASIS = torch.tensor(([1.0] * (PROFILE_SIZE - BINS) + [0.3] * BINS) * len(PUBLISHED.diagrams))


def profile_of(pixels, mask):
    diagrams = PUBLISHED.measure(pixels, mask).diagrams
    return profiles([finite_points(diagram) for diagram in diagrams.values()]).ravel()


def rephotographed(rng, layers):
    """Return the pixels and mask of a picture as another camera might have taken it.

    Nothing is interpolated, since that smooths away the short-lived points of real diagrams.
    """
    strength = rng.choice([0, 0.3, 0.6, 1])
    pixels, mask = layers[..., :3].copy(), layers[..., 3].copy()
    if rng.random() < 0.8:  # Found outlines are smooth, and a little tighter or wider.
        cover = cv2.GaussianBlur(squeezed(mask, 128), (0, 0), rng.uniform(1, 2.5))
        mask = np.uint8(cv2.resize(cover, mask.shape[::-1]) > rng.uniform(60, 195))
    if strength:
        pixels = recolored(rng, refocused(rng, pixels) if strength > 0.5 else pixels, strength)
    # A frame of another size is another magnification. Most cameras show a wider field.
    left, top, width, height = cv2.boundingRect(mask)
    field = max(max(mask.shape) * 2 ** (rng.uniform(-0.4, 1) * max(strength, 0.15)), width, height)
    lesion = np.s_[top : top + height, left : left + width]
    side = min(round(field), LONGEST_PICTURE)
    size = fitted((width, height), round(max(width, height) * side / field))
    pose = Pose(*rng.choice([1, -1], 2), False)
    parts = resized(pixels[lesion], size), resized_mask(mask[lesion] > 0, size).view(np.uint8)
    margins = 0, side - size[1], 0, side - size[0], cv2.BORDER_CONSTANT
    pixels, mask = (cv2.copyMakeBorder(pose.apply(part).copy(), *margins) for part in parts)
    return pixels, mask > 0


def measure_variants(job):
    """Return the place in the job's pictures of each variant, and its profile."""
    rng, chances, places, rows = np.random.default_rng(0), np.sqrt(job.classes.chances), [], []
    count = job.share_of(MEASUREMENTS)
    for place in rng.choice(len(job.pictures), count, p=chances / chances.sum()):
        with suppress(NoLesionError):
            rows.append(profile_of(*rephotographed(rng, job.pictures[place].load())))
            places.append(place)
    return torch.tensor(places), torch.from_numpy(np.array(rows))


class DiagramNetwork(nn.Module):
    def __init__(self, class_count):
        super().__init__()
        inputs = len(PUBLISHED.diagrams) * PROFILE_SIZE
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("deviation", torch.ones(inputs))
        self.layers = nn.Sequential(
            *(nn.Linear(inputs, WIDTH), nn.GELU(), nn.Dropout(0.3)),
            *(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Dropout(0.3)),
            nn.Linear(WIDTH, class_count),
        )

    def forward(self, rows):
        scores = ((rows - self.mean) / self.deviation).clamp(-4, 4) * EMPHASIS
        return self.layers(scores + NOISE * torch.randn_like(scores) if self.training else scores)


def build(job):
    return DiagramNetwork(len(job.classes.names))


def fit(model, job):
    places, rows = job.kept("variants", lambda: measure_variants(job))
    model.mean, model.deviation = rows.mean(dim=0), rows.std(dim=0) + 0.05
    allowed = torch.from_numpy(job.classes.allowed)[places]
    chances = torch.from_numpy(np.sqrt(job.classes.chances))[places]
    batches = iter(torch.multinomial(chances, job.share_of(STEPS) * BATCH, True).split(BATCH))

    def loss_at(_):
        chosen = next(batches)
        return diagnosis_loss(model(rows[chosen]), allowed[chosen], smoothing=0.05)

    train("diagrams", model, job.share_of(STEPS), lambda _: 2e-3, loss_at)


class Embedder(nn.Module):
    """The square roots of the classes' chances, in which small chances count too."""

    def __init__(self, network):
        super().__init__()
        self.network, self.projection = network, nn.Identity()

    def forward(self, rows):
        # However many classes there are, the projection gives one size.
        roots = self.network(rows).softmax(dim=1).sqrt()
        return self.projection(functional.pad(roots, (0, DIAGRAM_NETWORK.size)))


@torch.no_grad()
def write(model, job, path):
    _, rows = job.kept("variants", lambda: measure_variants(job))
    embedder = Embedder(model)
    embedder.projection = principal_axes(embedder(rows), DIAGRAM_NETWORK.size)
    export(embedder, rows[:1], ["embedding"], path)
