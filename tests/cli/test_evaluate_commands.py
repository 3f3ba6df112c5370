import csv
import json
from html.parser import HTMLParser

import numpy as np
import pytest

from cornerpoint.cli.scoring import matrices
from cornerpoint.client import route
from cornerpoint.errors import ConflictError, InvalidError
from cornerpoint.imaging.synthetic import synthetic_lesion
from tests.planted import plant

MARKUP = '"><script>alert(1)</script>[/bold]'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, text):
        self.texts.add(text)


def test_table_json_and_report_agree_and_text_stays_text(sqlite_server, demo, name, tmp_path):
    plant(demo, name, diagnoses=["nv", "nv", MARKUP])
    expected, report = demo.evaluate(name, per_feature=True, combine="max"), tmp_path / "r.html"
    command = ["evaluate", "-c", name, "--per-feature", "--options", '{"combine": "max"}']
    assert json.loads(sqlite_server.command(*command, "--json").stdout) == expected

    table = sqlite_server.command(*command, "--report", report).stdout
    page = Page(report.read_text(encoding="utf-8"))
    auc = "{value:.3f} [{low:.3f}, {high:.3f}]".format_map(expected["diagnoses"][MARKUP]["auc"])
    assert f"{MARKUP}  {auc}" in table
    assert {MARKUP, auc, "telling", str(expected["confusion"]["nevus"]["nevus"])} <= page.texts
    assert page.tags.count("polyline") == 2
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}


def test_the_feedback_table_has_each_method_on_all_and_on_unseen(sqlite_server, demo, name):
    plant(demo, name)
    command = ["evaluate", "-c", name, "--feedback", "--limit", 5]
    methods = json.loads(sqlite_server.command(*command, "--json").stdout)["methods"]
    _, *tables, _ = sqlite_server.command(*command).stdout.split("\n\n")
    for part, table in zip(("all", "unseen"), tables, strict=True):
        for line, scores in zip(table.splitlines()[1:], methods.values(), strict=True):
            assert f" {scores[part]['same_diagnosis']} of 600 " in line


def test_a_collection_that_cannot_be_scored_is_one_line_of_error(sqlite_server, demo, name):
    demo.create_collection(name)
    done = sqlite_server.command("evaluate", "-c", name)
    assert done.returncode == 1
    assert done.stderr == f"Error: no case of '{name}' has a diagnosis, so nothing can be scored\n"


def test_fit_and_undo_say_what_they_did(sqlite_server, demo, name):
    plant(demo, name)
    assert "The heaviest: telling" in sqlite_server.command("fit", "-c", name).stdout
    assert "Undid the latest fit" in sqlite_server.command("fit", "-c", name, "--undo").stdout
    assert not demo.collection(name)["fitted"]


def test_csv_matrices_keep_ids_as_text(sqlite_server, demo, name, tmp_path):
    demo.create_collection(name, diagrams=[], extra={"..\\size": {"size": 1}})
    values = {"007": 0, "=1+1": 1, "é,x": 3}
    demo.put_cases(name, [{"id": id, "vectors": {"..\\size": [x]}} for id, x in values.items()])
    sqlite_server.command("distances", tmp_path, "-c", name, "--format", "csv").check_returncode()
    with (tmp_path / "01-___size.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)) == [
            ["id", "007", "'=1+1", "é,x"],
            ["007", 0, 1, 3],
            ["'=1+1", 1, 0, 2],
            ["é,x", 3, 2, 0],
        ]


def test_matrices_written_in_blocks_are_whole(demo, name, tmp_path, monkeypatch):
    plant(demo, name, count=10)
    monkeypatch.setattr(matrices, "_NUMBERS_AT_ONCE", 150)
    assert matrices.write_matrices(demo, name, {}, tmp_path, "npy") == (5, 10, 10)
    whole = demo.call("POST", route(name, "distances"), {})
    legend = json.loads((tmp_path / "legend.json").read_text())
    assert legend["rows"] == whole["rows"]
    assert np.load(tmp_path / "combined.npy").tolist() == whole["combined"]
    written = {name: np.load(tmp_path / file).tolist() for name, file in legend["features"].items()}
    assert written == whole["features"]
    with pytest.raises(InvalidError, match="not empty"):
        matrices.write_matrices(demo, name, {}, tmp_path, "npy")


def test_a_fit_in_between_blocks_leaves_no_mixed_matrix(demo, name, tmp_path, monkeypatch):
    plant(demo, name)
    header = matrices._header
    monkeypatch.setattr(matrices, "_header", lambda *facts: demo.fit(name) and header(*facts))
    with pytest.raises(ConflictError, match="changed"):
        matrices.write_matrices(demo, name, {"features": []}, tmp_path, "npy")
    assert not list(tmp_path.iterdir())


def test_the_report_against_another_collection_shows_the_missed_on_request(
    sqlite_server, demo, name, tmp_path
):
    # The demo has no diagnosis of the family melanoma, so each of these is missed.
    demo.create_collection(name)
    for seed in range(4):
        image, mask, _ = synthetic_lesion(2_000 + seed)
        demo.put_image(name, f"{MARKUP}{seed}", image, mask, diagnosis=("nv", "mel")[seed % 2])
    report, options = tmp_path / "r.html", '{"filter": {"metadata": {"sex": "male"}}}'
    command = ["evaluate", "-c", name, "--against", "demo", "--options", options]
    printed = sqlite_server.command(*command, "--report", report, "--pictures").stdout
    scope = 'Answering: 40 cases of demo that pass {"metadata": {"sex": {"among": ["male"]}}}'
    assert scope in printed
    assert "2 of 2 melanoma cases were missed" in printed
    page = Page(report.read_text(encoding="utf-8"))
    assert any(scope in text for text in page.texts)
    assert page.tags.count("img") == 2 * 5
    assert "script" not in page.tags
