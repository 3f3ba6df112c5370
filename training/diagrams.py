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
from cornerpoint.topology.diagrams import finite_points
from cornerpoint.topology.histograms import PROFILE_SIZE, profiles
from training.cameras import recolored, refocused
from training.networks import diagnosis_loss, export, principal_axes, train

MEASUREMENTS = 70_000


def profile_of(pixels, mask):
    diagrams = PUBLISHED.measure(pixels, mask).diagrams
    return profiles([finite_points(diagram) for diagram in diagrams.values()]).ravel()


def rephotographed(rng, layers):
    """Return the pixels and mask of a picture turned, zoomed and relit."""
    height, width = layers.shape[:2]
    strength = rng.choice([0.15, 0.6, 1])
    # Other cameras mostly show a wider field, in which the lesion has fewer cells.
    zoom = 2 ** (strength * rng.uniform(-1.1, 0.4)) * 384 / max(height, width)
    pixels = refocused(rng, layers[..., :3].copy()) if strength > 0.5 else layers[..., :3]
    if zoom < 0.55:
        pixels = cv2.blur(pixels, (round(1 / zoom),) * 2)
    degrees = rng.choice([0, 180]) + rng.normal(0, 12)
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    warp[:, 2] += (192 - width / 2, 192 - height / 2)
    pixels = cv2.warpAffine(pixels, warp, (384, 384), borderMode=cv2.BORDER_REFLECT)
    # Found outlines are smooth, and a little tighter or wider than drawn ones.
    cover = cv2.blur(cv2.warpAffine(layers[..., 3].copy(), warp, (384, 384)), (9, 9))
    return recolored(rng, pixels, strength), cover > rng.uniform(30, 225)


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
        width = len(PUBLISHED.diagrams) * PROFILE_SIZE
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))
        self.layers = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(width, 256), nn.GELU(), nn.Dropout(0.3)
        )
        self.classifier = nn.Linear(256, class_count)

    def hidden(self, rows):
        return self.layers(((rows - self.mean) / self.deviation).clamp(-4, 4))


def build(job):
    return DiagramNetwork(len(job.classes.names))


def fit(model, job):
    places, rows = job.kept("variants", lambda: measure_variants(job))
    model.mean, model.deviation = rows.mean(dim=0), rows.std(dim=0) + 0.05
    allowed = torch.from_numpy(job.classes.allowed)[places]

    def loss_at(_):
        chosen = torch.randint(len(rows), (256,))
        return diagnosis_loss(model.classifier(model.hidden(rows[chosen])), allowed[chosen])

    train("diagrams", model, job.share_of(3000), lambda _: 1e-3, loss_at)


class Embedder(nn.Module):
    def __init__(self, network, projection):
        super().__init__()
        self.network, self.projection = network, projection

    def forward(self, rows):
        return functional.normalize(self.projection(self.network.hidden(rows)))


@torch.no_grad()
def write(model, job, path):
    _, rows = job.kept("variants", lambda: measure_variants(job))
    projection = principal_axes(model.hidden(rows), DIAGRAM_NETWORK.size)
    export(Embedder(model, projection), rows[:1], ["embedding"], path)
