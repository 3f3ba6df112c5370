"""The folder of a trained preset, as the service reads it."""

import hashlib
from pathlib import Path

from cornerpoint.descriptor.hybrid import MANIFEST, PICTURES, ModelHashes, PresetManifest
from cornerpoint.imaging.fingerprints import KnownPictures, fingerprint
from training.pictures import Picture


def complete_folder(folder: Path, name: str, pictures: list[Picture]) -> None:
    """Add the manifest, and the list of pictures that the models learned from."""
    hashes = {
        model: hashlib.sha256((folder / f"{model}.onnx").read_bytes()).hexdigest()
        for model in ModelHashes.model_fields
    }
    manifest = PresetManifest(name=name, models=ModelHashes(**hashes))
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    fingerprints = [(one.id, fingerprint(one.load()[..., :3].copy())) for one in pictures]
    KnownPictures(folder / PICTURES).write(fingerprints)
