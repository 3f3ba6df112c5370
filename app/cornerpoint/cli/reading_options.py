"""The options that `import` and `search` share."""

from typing import Annotated

import typer


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise typer.BadParameter(f"{name!r} is no encoding; try utf-8, utf-16 or cp1252") from None
    return name


Encoding = Annotated[
    str, typer.Option(callback=_text_encoding, help="Of tables and diagram files.")
]
Dimension = Annotated[
    int | None,
    typer.Option(min=0, help="The one to take from diagram files that have several; by default 0."),
]
