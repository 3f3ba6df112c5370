"""The public data sets, which are not part of the repository."""

import csv
import os
import zlib
from pathlib import Path
from typing import NamedTuple

import openpyxl

DATA = Path(os.environ.get("CORNERPOINT_PUBLIC_DATA", Path(__file__).parents[2] / "shared/data"))


class Sample(NamedTuple):
    id: str
    image: Path
    mask: Path
    diagnosis: str
    lesion_id: str

    @property
    def held_out(self) -> bool:
        """Whether it is among the two fifths of all lesions that no tuning may look at."""
        return zlib.crc32(self.lesion_id.encode()) % 5 < 2


def ph2() -> list[Sample]:
    sheet = openpyxl.load_workbook(DATA / "ph2/PH2_dataset.xlsx").worksheets[0]
    samples = []
    for name, _, *marks in sheet.iter_rows(max_col=5, values_only=True):
        if str(name).startswith("IMD"):
            folder = DATA / "ph2/PH2 Dataset images" / name
            image, mask = (next(folder.glob(f"*{part}/*")) for part in ("_Image", "_lesion"))
            diagnosis = ("common nevus", "atypical nevus", "melanoma")[marks.index("X")]
            samples.append(Sample(name, image, mask, diagnosis, name))
    return sorted(samples)


def ham10000() -> list[Sample]:
    return [
        Sample(row["image_id"], image, mask, row["dx"], row["lesion_id"])
        for row, image, mask in _pictured_rows("ham10000", "HAM10000_metadata.csv")
    ]


def isic2017() -> list[Sample]:
    marks = ("melanoma", "seborrheic_keratosis")
    samples = []
    for row, image, mask in _pictured_rows("isic2017", "ground_truth.csv"):
        diagnosis = next((mark for mark in marks if float(row[mark])), "nevus")
        samples.append(Sample(row["image_id"], image, mask, diagnosis, row["image_id"]))
    return samples


def _pictured_rows(name: str, table: str) -> list[tuple[dict[str, str], Path, Path]]:
    folder = DATA / name
    with (folder / table).open(encoding="utf-8") as file:
        return [
            (
                row,
                folder / f"images/{row['image_id']}.jpg",
                folder / f"masks/{row['image_id']}_segmentation.png",
            )
            for row in csv.DictReader(file)
        ]
