"""Run benchmarks, print their figures, and with --write put them into the manual.

A benchmark is a module here with `run() -> str`, which returns Markdown. Its place in the manual is
between `<!-- figures: NAME -->` and `<!-- end -->`.
"""

import argparse
import importlib
import re
import subprocess
import sys
from pathlib import Path

PAGES = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
BLOCK = r"(<!-- figures: ({name}) -->\n).*?(<!-- end -->)"


def write_figures(name: str, figures: str) -> None:
    block = re.compile(BLOCK.format(name=name), re.DOTALL)
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if block.search(text):
            text = block.sub(lambda found: f"{found[1]}{figures.strip()}\n{found[3]}", text)
            page.write_text(text, encoding="utf-8")
            return
    sys.exit(f"No page of the manual has a place for the figures of {name}.")


def main() -> None:
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    known = re.findall(r"<!-- figures: (\w+) -->", manual)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"all by default: {', '.join(known)}")
    parser.add_argument("--write", action="store_true", help="rewrite the figures in docs/")
    arguments = parser.parse_args()
    names = arguments.names or known
    if len(names) > 1:
        # A process each, so that none inherits another's memory or threads.
        command = [sys.executable, "-m", "benchmarks", *(["--write"] if arguments.write else [])]
        sys.exit(any([subprocess.call([*command, name]) for name in names]))  # noqa: C419
    figures = importlib.import_module(f"benchmarks.{names[0]}").run()
    print(f"## {names[0]}\n\n{figures}\n")
    if arguments.write:
        write_figures(names[0], figures)


main()
