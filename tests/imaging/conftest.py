import io

import numpy as np
import pytest
from PIL import Image

from cornerpoint.imaging.synthetic import synthetic_lesion


@pytest.fixture(scope="session")
def photograph():
    """A 512x384 RGB picture without any symmetry."""
    return Image.fromarray(np.array(Image.open(io.BytesIO(synthetic_lesion(1)[0]))))


@pytest.fixture(scope="session")
def outline():
    """The mask of `photograph`."""
    return np.array(Image.open(io.BytesIO(synthetic_lesion(1)[1]))) > 0
