import importlib
import pkgutil
import sys

import pytest

import benchmarks
from benchmarks import __main__ as command
from benchmarks import figures, plots
from benchmarks.figures import read_figures


def test_every_module_imports_and_each_benchmark_has_a_place_for_its_figures():
    found = pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")
    modules = [importlib.import_module(module.name) for module in found]
    runnable = {module for module in modules if hasattr(module, "run")}
    assert runnable == {command.load(name) for name in read_figures()}


def test_write_records_the_figures_and_redraws_their_plot(tmp_path, monkeypatch):
    page, table = tmp_path / "page.md", "| Rounds | 0 | 1 |\n| --- | --- | --- |\n| Share | 1 | 2 |"
    page.write_text("<!-- figures: feedback_rounds -->\n<!-- end -->\n")
    (tmp_path / "plots").mkdir()
    monkeypatch.setattr(figures, "RESULTS", tmp_path)
    monkeypatch.setattr(plots, "RESULTS", tmp_path)
    monkeypatch.setattr(command.load("feedback_rounds"), "run", lambda: table)
    monkeypatch.setattr(sys, "argv", ["benchmarks", "feedback_rounds", "--write"])
    command.main()
    assert table in page.read_text()
    assert ">Share<" in (tmp_path / "plots/feedback_rounds.svg").read_text("utf-8")


def test_an_unknown_name_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["benchmarks", "saok"])
    with pytest.raises(SystemExit):
        command.main()
    assert "saok" in capsys.readouterr().err
