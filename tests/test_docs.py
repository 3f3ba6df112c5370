import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.servers import Server
from cornerpoint import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Blocks marked `sh` set up machines or need the reader's files; `python` and `bash` ones run.
RUNNERS = {"python": [sys.executable, "-c"], "bash": ["bash", "-e", "-o", "pipefail", "-c"]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def label(value):
    return str(value.relative_to(ROOT)) if isinstance(value, Path) else value


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.+)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def documented(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("docs"), demo=True) as server:
        yield server


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in RUNNERS if blocks(page, language)],
    ids=label,
)
def test_the_examples_run_as_they_stand(documented, tmp_path, page, language):
    script = "\n".join(blocks(page, language)).replace(":8000", f":{documented.port}")
    path = f"{Path(sys.executable).parent}:{documented.environment['PATH']}"
    environment = documented.environment | {"PATH": path, "no_proxy": "*"}
    ended = subprocess.run(
        [*RUNNERS[language], script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    assert "urn:cornerpoint:problem" not in ended.stdout


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_links_lead_somewhere_and_no_figures_are_missing(page):
    text = page.read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert not re.findall(r"<!-- figures: (\w+) -->\s*<!-- end", text)


def test_the_manual_states_every_limit_as_it_is():
    text = (ROOT / "docs/limits.md").read_text("utf-8")
    stated = {
        name: int(number.replace(",", "")) * (limits.MEBIBYTE if unit else 1)
        for number, unit, name in re.findall(r"\| ([\d,]+)( MiB)? \| `([A-Z_]+)` \|", text)
    }
    assert stated == {n: v for n, v in vars(limits).items() if n.isupper() and n != "MEBIBYTE"}
