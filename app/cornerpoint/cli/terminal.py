"""Users' text, made safe to print."""

import re

# Control characters, those that turn the direction of writing, and bytes that were no text.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Return `text` on one line, with whatever a terminal would obey spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))
