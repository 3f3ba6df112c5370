"""A lesion drawn by integer arithmetic alone, so that it is the same on every machine."""

import numpy as np


def _speckle(y, x, size, salt):
    """Return noise from 0 to 255, interpolated between knots `size` pixels apart."""

    def knot(row, column):
        mixed = (row * 7919 + column * 104_729 + salt * 1_299_709) % 65_521
        return mixed**3 % 65_521 % 256

    (row, down), (column, across) = divmod(y, size), divmod(x, size)
    upper = knot(row, column) * (size - across) + knot(row, column + 1) * across
    lower = knot(row + 1, column) * (size - across) + knot(row + 1, column + 1) * across
    return (upper * (size - down) + lower * down) // size**2


def drawn_lesion(height=450, width=600, salt=0):
    """Return pixels, shape (height, width, 3), and a mask."""
    y, x = np.mgrid[:height, :width]
    across, down = 1000 * x // width - 480, 1000 * y // height - 520
    reach = (across**2 + down**2 + across * down // 2) // 400 + _speckle(y, x, 60, salt) // 4
    pigment = np.clip(300 - reach, 0, 100) * (200 + _speckle(y, x, 25, salt + 1)) // 400
    channels = [
        skin
        - absorbed * pigment // 100
        + _speckle(y, x, 5, salt + 2) // 14
        + _speckle(y, x, 14, salt + 3 + channel) // 18
        for channel, (skin, absorbed) in enumerate([(205, 90), (160, 110), (150, 115)])
    ]
    return np.dstack(channels).astype(np.uint8), reach < 270
