"""One run of the training: its pictures, its length, and the finished parts that it keeps."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from training.pictures import Classes, Picture


@dataclass(frozen=True)
class Job:
    pictures: list[Picture]
    classes: Classes
    effort: float
    work: Path

    def share_of(self, count: float) -> int:
        return max(1, round(self.effort * count))

    def kept(self, name, compute):
        """Return what `compute` gives, or gave in an earlier run with the same input."""
        file = self.work / f"{name}-{self._digest}.pt"
        if not file.exists():
            torch.save(compute(), file.with_suffix(".part"))
            file.with_suffix(".part").replace(file)
        return torch.load(file)

    @cached_property
    def _digest(self) -> str:
        facts = [picture.file.name for picture in self.pictures], self.effort
        return hashlib.sha256(repr(facts).encode() + self.classes.allowed.tobytes()).hexdigest()[
            :12
        ]
