"""From the bytes of a photograph to a lesion, its filtering functions and its measurements."""
