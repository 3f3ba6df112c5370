"""Names for the array types that the packages pass to one another."""

import numpy as np
from numpy.typing import NDArray

BoolArray = NDArray[np.bool_]
ByteArray = NDArray[np.uint8]
IntArray = NDArray[np.int64]
Float32Array = NDArray[np.float32]
FloatArray = NDArray[np.float64]
ComplexArray = NDArray[np.complex128]

Diagram = FloatArray
"""Shape (n, 2), rows of (birth, death). A cornerline's death is `inf`."""
