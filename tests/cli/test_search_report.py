import re

import pytest
from typer.testing import CliRunner

from cornerpoint.cli.main import app
from cornerpoint.imaging.synthetic import synthetic_lesion

IMAGE, MASK, _ = synthetic_lesion(1000)


@pytest.fixture
def search(sqlite_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.jpg").write_bytes(IMAGE)
    (tmp_path / "outline.png").write_bytes(MASK)
    command = ["search", "--url", sqlite_server.url, "--report"]
    return lambda *arguments: CliRunner().invoke(app, [*command, *arguments])


def undated(page):
    return re.sub(r"<(time|title).*", "", page)


def test_the_command_writes_the_page_that_the_route_gives(search, demo, tmp_path):
    ended = search("r.html", "new.jpg", "--mask=outline.png", "--limit=3", "--collection=demo")
    assert "synthetic-" in ended.stdout
    expected = demo.report_image("demo", IMAGE, MASK, limit=3)
    assert undated((tmp_path / "r.html").read_text("utf-8")) == undated(expected)


def test_diagram_files_get_a_report_too(search, demo, name, tmp_path):
    demo.create_collection(name, diagrams=["a"])
    demo.put_case(name, "near", diagrams={"a": [[0.1, 0.5]]})
    (tmp_path / "a.txt").write_text("0.2 0.5\n")
    assert search("r.html", "a.txt", f"--collection={name}").exit_code == 0
    expected = demo.report(name, diagrams={"a": [[0.2, 0.5]]})
    assert undated((tmp_path / "r.html").read_text("utf-8")) == undated(expected)


def test_a_report_takes_the_place_of_no_photograph_and_a_failed_search_writes_none(
    search, tmp_path
):
    assert search("outline.png", "new.jpg", "--collection=demo").exit_code == 2
    assert (tmp_path / "outline.png").read_bytes() == MASK
    assert search("r.html", "new.jpg", "--collection=absent").exit_code == 1
    assert not (tmp_path / "r.html").exists()
