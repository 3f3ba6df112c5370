import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

from cornerpoint.cli.main import app
from cornerpoint.errors import InvalidError
from cornerpoint.imaging.synthetic import synthetic_lesion


@pytest.fixture
def search(sqlite_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def search(collection, *arguments):
        arguments = ["search", *arguments, "--collection", collection, "--url", sqlite_server.url]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return search


@pytest.fixture
def shapes(demo, name):
    demo.create_collection(name, diagrams=["red", "blue"])
    near = {"red": [[0.1, 0.5]], "blue": [[0.2, 0.9]]}
    labels = {"diagnosis": "[bold]nevus", "metadata": {"site": "\x1b[2J\u202eback", "age": 45}}
    demo.put_case(name, "[/near]", diagrams=near, **labels)
    demo.put_case(name, "far", diagrams={"red": [[0.6, 0.7]], "blue": []})
    return name


def test_a_photograph_gives_what_the_api_gives(search, demo, tmp_path):
    image, mask, _ = synthetic_lesion(1000)
    (tmp_path / "new.jpg").write_bytes(image)
    (tmp_path / "outline.png").write_bytes(mask)
    printed = search("demo", "new.jpg", "--mask", "outline.png", "--limit", "3", "--json").stdout
    expected = demo.search_image("demo", image, mask, limit=3)
    assert json.loads(printed)["neighbors"] == expected["neighbors"]
    rows = search("demo", "new.jpg").stdout.splitlines()[1:11]
    assert [row.split()[1] for row in rows] == [
        case["id"] for case in demo.search_image("demo", image)["neighbors"]
    ]


def test_diagram_files_are_known_by_their_names_or_by_a_given_one(search, shapes, tmp_path):
    (tmp_path / "visit_red.pers").write_text("2 0 0.1 0.5\n2 1 0.3 0.4\n")
    np.save(tmp_path / "other.npy", [[0.2, 0.9]])
    result = search(shapes, "visit_red.pers", "blue=other.npy", "--json")
    nearest = json.loads(result.stdout)["neighbors"][0]
    assert (nearest["id"], nearest["distances"]) == ("[/near]", {"red": 0, "blue": 0})
    assert "1 in dimension 1" in result.stderr
    with pytest.raises(InvalidError, match="NAME=FILE, with a name among red, blue"):
        search(shapes, "other.npy")


def test_users_text_stays_text(search, shapes, tmp_path):
    (tmp_path / "red.txt").write_text("0.1 0.5\n")
    assert search(shapes, "red.txt").stdout.splitlines() == [
        "#  id       distance  diagnosis    age  site",
        "1  [/near]  0.0000    [bold]nevus  45   \\x1b[2J\\u202eback",
        "2  far      1.0000    -",
        "Among these: [bold]nevus 1. Likeness is not a diagnosis.",
        "",
        "No shares are given, because the query lacks some of the features by which the "
        "collection is compared. That says nothing about whether this lesion is harmless.",
    ]


def test_a_mistake_in_a_file_is_named_with_its_line(search, shapes, tmp_path):
    (tmp_path / "red.txt").write_text("0.1 0.5\n0.5 0.1\n")
    with pytest.raises(InvalidError, match=r"red\.txt: line 2: the death is below"):
        search(shapes, "red.txt")


def test_a_search_from_a_file_can_be_reranked(sqlite_server, demo, tmp_path):
    photograph = tmp_path / "lesion.jpg"
    photograph.write_bytes(demo.picture("demo", "synthetic-001"))
    expected = demo.search_image("demo", photograph, rerank={"candidates": 20})["neighbors"]
    ended = sqlite_server.command("search", photograph, "-c", "demo", "--rerank", 20)
    header, *rows = (line.split()[1:3] for line in ended.stdout.splitlines()[:11])
    assert header == ["id", "rerank_distance"]
    assert rows == [[case["id"], f"{case['rerank_distance']:.4f}"] for case in expected]


def test_the_warnings_and_the_evidence_are_the_apis(search, shapes, demo, tmp_path):
    (tmp_path / "new.jpg").write_bytes(image := synthetic_lesion(1000)[0])
    expected, printed = demo.search_image("demo", image), search("demo", "new.jpg").stdout
    assert printed.endswith(f"{expected['evidence_note']}\n")
    table = printed.split("\n\n")[1].splitlines()[1:]
    assert [row.split("  ")[0] for row in table] == list(expected["evidence"])
    assert not re.search(r"\b(0|100)%", printed)

    (tmp_path / "red.txt").write_text("0 1\n" * 30)
    (warning,) = demo.search(shapes, diagrams={"red": [[0, 1]] * 30})["warnings"]
    assert f"Warning: {warning['title']} {warning['message']}" in search(shapes, "red.txt").stdout
