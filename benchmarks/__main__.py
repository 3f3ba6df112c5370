"""Run benchmarks, print their figures, and with --write record and plot them in docs/results.

A benchmark is a module `SUBJECT/NAME.py` with `run() -> str`, which returns Markdown. Its place in
a results page is between the lines `<!-- figures: NAME -->` and `<!-- end -->`.
"""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from benchmarks.figures import read_figures, write_figures


def load(name: str) -> ModuleType:
    (path,) = Path(__file__).parent.glob(f"*/{name}.py")
    return importlib.import_module(f"benchmarks.{path.parent.name}.{name}")


def main() -> None:
    known = list(read_figures())
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"all by default: {', '.join(known)}")
    parser.add_argument("--write", action="store_true", help="rewrite the figures and plots")
    arguments = parser.parse_args()
    names = arguments.names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no results page has a place for {', '.join(unknown)}; --help lists them")
    if len(names) > 1:
        # Each runs in its own process, so that none inherits another's memory or threads.
        command = [sys.executable, "-m", "benchmarks", *(["--write"] if arguments.write else [])]
        statuses = [subprocess.call([*command, name]) for name in names]
        sys.exit(any(statuses))
    (name,) = names
    figures = load(name).run()
    print(f"## {name}\n\n{figures}\n")
    if arguments.write:
        from benchmarks import plots  # Only now, so that Matplotlib is not in the timed process.

        write_figures(name, figures)
        if name in plots.PLOTS:
            plots.draw(name)


if __name__ == "__main__":
    main()
