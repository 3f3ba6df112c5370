"""The recorded figures: each benchmark's Markdown, at its place in a page of docs/results."""

import re
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "docs/results"
_BLOCK = re.compile(r"<!-- figures: (?P<name>\w+) -->\n(?P<figures>.*?)<!-- end -->", re.DOTALL)

Table = list[list[str]]  # rows of cells, the header first


def read_figures() -> dict[str, str]:
    """Return each benchmark's Markdown by its name."""
    return {
        block["name"]: block["figures"]
        for page in sorted(RESULTS.glob("*.md"))
        for block in _BLOCK.finditer(page.read_text("utf-8"))
    }


def write_figures(name: str, figures: str) -> None:
    for page in RESULTS.glob("*.md"):
        text = page.read_text("utf-8")
        for block in _BLOCK.finditer(text):
            if block["name"] == name:
                start, end = block.span("figures")
                page.write_text(f"{text[:start]}{figures.strip()}\n{text[end:]}", "utf-8")
                return
    raise LookupError(f"No page in {RESULTS} has a place for the figures of {name}.")


def parse_tables(markdown: str) -> list[Table]:
    tables = []
    for text in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
        header, _, *rows = text.splitlines()
        lines = (re.sub(r"[`*]", "", line) for line in [header, *rows])
        tables.append([[cell.strip() for cell in line.split("|")[1:-1]] for line in lines])
    return tables


def parse_numbers(cell: str) -> list[float]:
    """Return the numbers in a cell, such as a score and the two ends of its interval."""
    return [float(found.replace(",", "")) for found in re.findall(r"-?\d[\d,]*\.?\d*", cell)]
