"""DINOv2-small embeddings, the neural peer. PyTorch runs in an interpreter of its own.

CORNERPOINT_TORCH_PYTHON names one that has torch, transformers and pillow; it runs this file.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

MODEL = "facebook/dinov2-small"


def embeddings(images: Sequence[Path]) -> np.ndarray:
    """Return the class token of each image, shape (n, 384), cached in the temp folder."""
    key = hashlib.sha256(" ".join([MODEL, *(image.name for image in images)]).encode()).hexdigest()
    cache = Path(tempfile.gettempdir()) / f"cornerpoint-dinov2-{key[:16]}.npy"
    if not cache.exists():
        python = os.environ.get("CORNERPOINT_TORCH_PYTHON") or sys.exit(
            "Set CORNERPOINT_TORCH_PYTHON to a Python that has torch, transformers and pillow."
        )
        listing = "\n".join(map(str, images))
        # -P keeps this folder off sys.path, where its modules could shadow a library's.
        subprocess.run([python, "-P", __file__, cache], input=listing, text=True, check=True)
    return np.load(cache)


def _embed(paths: Sequence[str]) -> np.ndarray:
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    prepare, model = AutoImageProcessor.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    with torch.inference_mode():
        inputs = (prepare(Image.open(path), return_tensors="pt") for path in paths)
        return np.array([model(**pixels).pooler_output[0].numpy().copy() for pixels in inputs])


if __name__ == "__main__":
    np.save(sys.argv[1], _embed(sys.stdin.read().splitlines()))
