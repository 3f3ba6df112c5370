import shutil

import pytest

from benchmarks import figures, plots
from benchmarks.figures import RESULTS, parse_numbers, parse_tables, read_figures, write_figures


@pytest.fixture
def results(tmp_path, monkeypatch):
    copy = shutil.copytree(RESULTS, tmp_path / "results")
    monkeypatch.setattr(figures, "RESULTS", copy)
    monkeypatch.setattr(plots, "RESULTS", copy)
    return copy


def pages(folder):
    return {page.name: page.read_text("utf-8") for page in folder.glob("*.md")}


def test_writing_replaces_one_benchmarks_figures_and_nothing_else(results):
    before = read_figures()
    write_figures("soak", r"| a \1 |")
    assert read_figures() == before | {"soak": "| a \\1 |\n"}
    write_figures("soak", before["soak"])
    assert pages(results) == pages(RESULTS)


def test_figures_without_a_place_are_refused(results):
    with pytest.raises(LookupError, match="nowhere"):
        write_figures("nowhere", "1")


def test_tables_are_read_without_their_markup():
    markdown = "Text.\n\n|  | `a` |\n| --- | --- |\n| **b** | 1 |\n\n| c |\n| --- |\n|  |"
    assert parse_tables(markdown) == [[["", "a"], ["b", "1"]], [["c"], [""]]]


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        ("0.661 (0.65–0.68)", [0.661, 0.65, 0.68]),
        ("1,599 ms, 5.8×", [1599, 5.8]),
        ("-0.028", [-0.028]),
        ("", []),
    ],
)
def test_a_cells_numbers_are_read(cell, numbers):
    assert parse_numbers(cell) == numbers


@pytest.mark.parametrize("name", plots.PLOTS)
def test_each_plot_draws_and_the_committed_one_shows_the_recorded_figures(name, results):
    (results / f"plots/{name}.svg").unlink()
    plots.draw(name)
    for folder in (results, RESULTS):
        drawn = (folder / f"plots/{name}.svg").read_text("utf-8")
        assert plots.fingerprint(read_figures()[name]) in drawn, "run python -m benchmarks.plots"
