"""One diagram of a whole 192×144 grid, beside GUDHI."""

import time

import numpy as np
from gudhi.sklearn.cubical_persistence import CubicalPersistence
from PIL import Image

from benchmarks import datasets
from benchmarks.measuring import milliseconds, race, table
from cornerpoint.imaging.grids import lay_grids
from cornerpoint.topology.persistence import Filtration, persistence


def _whole_frame(sample: datasets.Sample) -> Filtration:
    pixels = np.asarray(Image.open(sample.image))
    lesion = lay_grids(pixels, np.ones(pixels.shape[:2], dtype=bool))
    levels = lesion.coarse_colors.sum(axis=0, dtype=np.int32)
    return Filtration(levels, lesion.coarse.inside, 3 * lesion.coarse.white)


def run() -> str:
    noise = np.random.default_rng(0).integers(0, 2**20, (100, 144, 192), np.int32)
    jobs = {
        "Intensity of HAM10000 photographs": [_whole_frame(s) for s in datasets.ham10000()[::10]],
        "White noise": [Filtration(levels, np.ones(levels.shape, bool), 2**20) for levels in noise],
    }
    cubical = CubicalPersistence(homology_dimensions=0).fit([])
    contestants = {
        "Cornerpoint": lambda both: persistence(both[0]),
        "GUDHI": lambda both: cubical.transform([both[1]]),
    }
    rows = []
    for name, filtrations in jobs.items():
        inputs = [(filtration, filtration.levels / filtration.top) for filtration in filtrations]
        ours, theirs = map(np.median, race(contestants, inputs, time.thread_time).values())
        points = np.median([len(persistence(filtration).diagram) for filtration in filtrations])
        times = milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.1f}×"
        rows.append([name, f"{points:,.0f}", *times])
    return table(["192×144 cells", "Points", *contestants, "Faster by"], rows)
