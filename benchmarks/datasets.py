"""The public data sets, which are not part of the repository, and the use of each lesion.

Run as a module, this lists the pictures that the shipped networks were kept from.
"""

import csv
import os
import zlib
from pathlib import Path
from typing import Literal, NamedTuple

import openpyxl

DATA = Path(os.environ.get("CORNERPOINT_PUBLIC_DATA", Path(__file__).parents[2] / "shared/data"))


Use = Literal["training", "tuning", "test"]


class Sample(NamedTuple):
    id: str
    image: Path
    mask: Path | None
    diagnosis: str
    lesion_id: str
    use: Use
    """No shipped model learned from a `test` lesion, and no choice was made by looking at one."""

    @property
    def held_out(self) -> bool:
        """Whether it is among the two fifths of the lesions that `dermoscopy` never saw."""
        return _lot(self.lesion_id) % 5 < 2


def _lot(name: str) -> int:
    return zlib.crc32(name.encode())


def _use_in_part(lesion_id: str) -> Use:
    lot = _lot(lesion_id) % 15
    return "training" if lot % 5 else "test" if lot else "tuning"


def _use_if_left_out(name: str) -> Use:
    return "test" if _lot(name) % 5 < 2 else "tuning"


def ph2() -> list[Sample]:
    sheet = openpyxl.load_workbook(DATA / "ph2/PH2_dataset.xlsx").worksheets[0]
    samples = []
    for name, _, *marks in sheet.iter_rows(max_col=5, values_only=True):
        if str(name).startswith("IMD"):
            folder = DATA / "ph2/PH2 Dataset images" / name
            image, mask = (next(folder.glob(f"*{part}/*")) for part in ("_Image", "_lesion"))
            diagnosis = ("common nevus", "atypical nevus", "melanoma")[marks.index("X")]
            samples.append(Sample(name, image, mask, diagnosis, name, _use_if_left_out(name)))
    return sorted(samples)


def ham10000(folder: str = "ham10000") -> list[Sample]:
    return [
        Sample(image.stem, image, mask, row["dx"], row["lesion_id"], _use_in_part(row["lesion_id"]))
        for row, image, mask in _pictured_rows(folder, "HAM10000_metadata.csv")
    ]


def all_ham10000() -> list[Sample]:
    return ham10000() + ham10000("ham10000-more")


def acral() -> list[Sample]:
    """Return the dermoscopic pictures. One hospital, with two cameras, is left out of training."""
    samples = []
    for row in _rows("acral", "metadata.csv"):
        if row["image_type"] == "dermoscopic":
            name, lesion_id = row["isic_id"], row["lesion_id"] or row["isic_id"]
            left_out = "Barcelona" in row["attribution"]
            use = _use_if_left_out(row["patient_id"] or lesion_id) if left_out else "training"
            diagnosis = row["diagnosis_3"] or row["diagnosis_1"]
            samples.append(
                Sample(name, DATA / f"acral/{name}.jpg", None, diagnosis, lesion_id, use)
            )
    return samples


def sources(use: Use) -> dict[str, list[Sample]]:
    """Return the pictures of one use by source. Acral ones count if nevus or melanoma."""
    melanocytic = [one for one in acral() if one.diagnosis.startswith(("Nevus", "Melanoma"))]
    every = {"HAM10000": all_ham10000(), "PH²": ph2(), "Acral": melanocytic}
    return {name: [one for one in samples if one.use == use] for name, samples in every.items()}


def set_aside() -> list[Sample]:
    """Return the tuning and test pictures of every source."""
    return [one for use in ("tuning", "test") for part in sources(use).values() for one in part]


def isic2017() -> list[Sample]:
    marks = ("melanoma", "seborrheic_keratosis")
    samples = []
    for row, image, mask in _pictured_rows("isic2017", "ground_truth.csv"):
        diagnosis = next((mark for mark in marks if float(row[mark])), "nevus")
        samples.append(Sample(image.stem, image, mask, diagnosis, image.stem, "test"))
    return samples


def _rows(name: str, table: str) -> list[dict[str, str]]:
    with (DATA / name / table).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _pictured_rows(name: str, table: str) -> list[tuple[dict[str, str], Path, Path]]:
    return [
        (
            row,
            DATA / name / f"images/{row['image_id']}.jpg",
            DATA / name / f"masks/{row['image_id']}_segmentation.png",
        )
        for row in _rows(name, table)
    ]


if __name__ == "__main__":
    samples = all_ham10000() + acral()
    everything = {sample.id for sample in samples}
    everything |= {row["isic_id"] for row in _rows("acral", "metadata.csv")}
    print(*sorted(everything - {one.id for one in samples if one.use == "training"}), sep="\n")
