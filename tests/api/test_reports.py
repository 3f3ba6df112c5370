import base64
import io
import re
from datetime import UTC, datetime, timedelta
from html import unescape
from importlib.metadata import version

import pytest
from PIL import Image

from cornerpoint.errors import InvalidError, NotFoundError
from cornerpoint.imaging.synthetic import synthetic_lesion
from cornerpoint.shares import percent
from tests.planted import mixture, store_mixture

IMAGE, MASK, _ = synthetic_lesion(1000)
BY_CASE = {"case_id": "synthetic-001"}
VOTES = [
    {"id": "synthetic-005", "vote": 0},
    {"id": "synthetic-002", "vote": 3},
    {"id": "synthetic-009", "color": True, "texture": True},
]


def text_of(page):
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]*>", "", page, flags=re.S)).split())


def listed(page):
    return [
        (unescape(case_id), distance)
        for case_id, distance in re.findall(r"<bdi>([^<]*)</bdi> · ([\d.]+)", page)
    ]


def found(result):
    order = "rerank_distance" if result["ordered_by"] == "rerank_distance" else "distance"
    return [(case["id"], f"{case[order]:.2f}") for case in result["neighbors"]]


def test_it_holds_the_whole_search_and_needs_nothing_else(demo):
    page, result = (ask("demo", **BY_CASE, limit=24) for ask in (demo.report, demo.search))
    assert listed(page) == found(result)
    sources = [unescape(source) for source in re.findall(r'(?:src|href)="([^"]*)"', page)]
    query, *thumbnails = (
        base64.b64decode(source.removeprefix("data:image/jpeg;base64,")) for source in sources
    )
    assert Image.open(io.BytesIO(query)).size == (512, 384)
    assert thumbnails == [demo.picture("demo", id, "thumbnail") for id, _ in found(result)]
    assert not re.search(r"<script|<link|url\(|@import", page)

    made = datetime.fromisoformat(re.search(r'datetime="([^"]*)"', page)[1])
    assert abs(datetime.now(UTC) - made) < timedelta(minutes=5)
    assert f"Cornerpoint {version('cornerpoint')}" in page
    models = demo.collection("demo")["models"]
    assert models
    assert all(f"{model} {digest[:16]}" in page for model, digest in models.items())


def test_the_outline_is_the_one_that_was_measured(demo):
    page = demo.report_image("demo", IMAGE, MASK)
    points = re.findall(r"([\d.]+),([\d.]+)", re.search(r'<path d="([^"]*)"', page)[1])
    xs, ys = ([float(number) for number in axis] for axis in zip(*points, strict=True))
    box = Image.open(io.BytesIO(MASK)).getbbox()
    assert (min(xs), min(ys), max(xs), max(ys)) == pytest.approx(box, abs=1)
    assert "drawn or supplied" in page
    assert "found by the service" in demo.report_image("demo", IMAGE)


@pytest.mark.parametrize("options", [{}, {"rerank": {"candidates": 12}, "combine": "max"}])
def test_a_photograph_gets_the_cases_of_its_search_and_of_its_feedback(demo, options):
    result = demo.search_image("demo", IMAGE, MASK, include_diagrams=True, **options)
    assert listed(demo.report_image("demo", IMAGE, MASK, **options)) == found(result)
    voting = {
        **options,
        "votes": VOTES,
        **({"method": "mlrf", "examples": False} if options else {}),
    }
    refined = demo.feedback(
        "demo", vectors=result["vectors"], diagrams=result["diagrams"], **voting
    )
    assert found(refined) != found(result)
    page = demo.report_image("demo", IMAGE, MASK, **voting)
    assert listed(page) == found(refined)
    votes = (
        "synthetic-005: not alike; synthetic-002: alike; synthetic-009: alike in color and texture"
    )
    assert votes in text_of(page)


def test_it_shows_what_feedback_would_and_teaches_no_profile(client, http, small, name):
    def profiles():
        return http.get(f"{small}/profiles").json()["profiles"]

    votes = [{"id": "c01", "vote": 3}, {"id": "c02", "vote": 0}, {"id": "c05", "vote": 0}]
    query = {"case_id": "c00", "profile": "ana", "votes": votes}
    client.report(name, **query)
    assert profiles() == []
    client.feedback(name, **query | {"case_id": "c07"})
    before = profiles()
    page = client.report(name, **query)
    assert profiles() == before
    refined = client.feedback(name, **query)
    assert listed(page) == found(refined)
    assert listed(client.report(name, **query)) == found(refined)
    assert "weights of the profile ana" in page


def test_the_evidence_and_the_warnings_are_those_of_the_search_whatever_the_votes(demo, name):
    cases = store_mixture(demo, name, mixture(300, 0)[0])
    near, far = ({"vectors": {"x": [x], "y": [0.0]}} for x in (1.5, 60.0))
    result = demo.search(name, **near)
    assert "malignant" in result["evidence"]
    for votes in ([], [{"id": cases[0]["id"], "vote": 3}]):
        text = text_of(demo.report(name, **near, votes=votes))
        assert result["evidence_note"] in text
        for family, own in result["evidence"].items():
            share, low, high, base = (
                percent(own[k]) for k in ("share", "low", "high", "base_rate")
            )
            assert f"{family} {share} {low} to {high} {base}" in text

    result, text = demo.search(name, **far), text_of(demo.report(name, **far))
    assert result["evidence"] is None
    assert "Base rate" not in text
    assert result["evidence_note"] in text
    assert f"{result['warnings'][0]['title']} {result['warnings'][0]['message']}" in text


def test_a_doubtful_outline_is_warned_of(demo):
    corner, mask = Image.new("L", (512, 384)), io.BytesIO()
    corner.paste(255, (0, 0, 90, 90))
    corner.save(mask, "PNG")
    (warning,) = demo.search_image("demo", IMAGE, mask.getvalue())["picture"]["warnings"]
    assert warning in text_of(demo.report_image("demo", IMAGE, mask.getvalue()))


def test_every_part_of_a_filter_is_stated(demo):
    wanted = {
        "family": ["nevus", "melanoma"],
        "confirmed": False,
        "taken": {"gte": "2020-01-31"},
        "metadata": {"age": {"gte": 40, "lt": 62.5}, "sex": "female"},
        "labeled": True,
        "exclude_ids": [f"x{number}" for number in range(32)],
        "not": {"patient_id": "P1", "nature": "benign"},
    }
    text = text_of(demo.report("demo", **BY_CASE, filter=wanted))
    for phrase in (
        "family is nevus or melanoma; not confirmed by histopathology",
        "taken on or after 2020-01-31; age at least 40 and below 62.5; sex is female",
        "has a diagnosis; case is not x0 or x1",
        "x29 or 2 more; not (nature is benign and patient is P1)",
        "There was no case to compare with.",
    ):
        assert phrase in text


def test_text_stays_text_and_other_patients_stay_unnamed(client, name):
    markup, diagrams = '"><b>x</b>', {"a": [[0.1, 0.5]]}
    client.create_collection(name, diagrams=["a"])
    own = {"patient_id": "own" + markup, "lesion_id": markup, "taken": "2024-03-01"}
    client.put_case(name, "query" + markup, diagrams=diagrams, **own)
    others = {"patient_id": "secret-1", "lesion_id": "secret-2", "taken": "1999-12-31"}
    metadata = {"name": "secret-3", "site": markup, "age": 45}
    labels = {"diagnosis": markup, "confirmed": True, "metadata": metadata}
    client.put_case(name, markup, diagrams=diagrams, **others, **labels)
    query = {"filter": {"metadata": {"site": markup}}, "votes": [{"id": markup, "vote": 2}]}
    page = client.report(name, case_id="query" + markup, **query)
    assert "<b>" not in page
    assert not re.search("secret|1999-12", page)
    for phrase in (f"own{markup}", "2024-03-01", f"1. {markup} *", f"age 45, {markup}"):
        assert phrase in text_of(page)


def test_what_a_search_or_feedback_refuses_gets_no_report(demo):
    with pytest.raises(NotFoundError, match="gone"):
        demo.report("demo", **BY_CASE, votes=[{"id": "gone", "vote": 3}])
    with pytest.raises(InvalidError, match="both on"):
        demo.report_image("demo", IMAGE, votes=VOTES + VOTES)
    with pytest.raises(InvalidError, match="either case_id"):
        demo.report("demo")
    with pytest.raises(InvalidError, match="case_id"):
        demo.report_image("demo", IMAGE, **BY_CASE)
    with pytest.raises(InvalidError, match="takes no diagrams"):
        demo.report_image("demo", IMAGE, diagrams={"red": []})
