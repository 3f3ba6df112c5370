import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint import limits
from cornerpoint.errors import InvalidError, TooLargeError
from cornerpoint.ingest.diagram_files import Reading, read_diagram_file

POINTS = [[0.125, 0.5], [0.25, math.inf], [0.0, 1.0]]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(*arrays, **named):
    file = io.BytesIO()
    np.savez(file, *arrays, **named)
    return file.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagrams")

    def read(content, **reading):
        suffix = "txt" if isinstance(content, str) else "npz" if content[:2] == b"PK" else "npy"
        path = folder / f"d.{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_diagram_file(path, Reading(**reading))

    return read


@pytest.mark.parametrize(
    "content",
    [
        "0.125 0.5\n0.25 inf\n0 1",
        "  1.25e-1   .5 \r\n\r\n0.25 Infinity\r\n0 1\r\n",
        "0.125\t0.5\t\n0.25\tnull\n0\t1\n",
        "\ufeff0.125,0.5\n0.25, Inf\n0,1\n,\n",
        '"0.125";"0.5"\n0.25;∞\n0;1\n',
        "0,125;0,5\n0,25;inf\n0;1\n",
        "0,125 0,5\n0,25 inf\n0 1\n",
        '"0,125","0,5"\n"0,25",inf\n0,1\n',
        "# made today\n0.125 0.5 # first\n#0 0.1\n0.25 inf\n0 1\n",
        "x y\n0.125 0.5\n0.25 inf\n0 1\n",
        "Diagram 12\n\nDeath time,Birth time\n0.5,0.125\ninf,0.25\n1,0\n",
        ",birth,death,dim\n0,0.125,0.5,0\n1,0.25,inf,0\n2,0,1,0\n3,0.3,0.4,1\n",
        "0 0.125 0.5\n1 0.3 0.4\n0 0.25 inf\n0 0 1\n",
        "11  0 0.125 0.5 \n11  1 0.3 0.4 \n11  0 0.25 inf \n11  0 0 1 \n",
        npy(np.array(POINTS)),
        npy(np.asfortranarray(POINTS, dtype=">f4")),
        npy(np.array([[1, 0.3, 0.4], *([0, *point] for point in POINTS)])),
        "0,1\n0.125,0.5\n0.25,inf\n0.0,1.0\n",
        ",0,1\n0,0.125,0.5\n1,0.25,inf\n2,0,1\n",
        "\t0\t1\n0\t0.125\t0.5\n1\t0.25\tinf\n2\t0\t1\n",
        ",b,d\n0,0.125,0.5\n1,0.25,inf\n2,0,1\n",
        ",0,1,2\n0,0.125,0.5,0.0\n1,0.25,inf,0.0\n2,0.0,1.0,0.0\n3,0.3,0.4,1.0\n",
        "birth,death,q\n0.125,0.5,0\n0.25,inf,0\n0,1,0\n0.3,0.4,1\n",
        "0.125 0.5 0\n0.25 inf 0\n0 1 0\n0 0 0\n0.3 0.4 1\n",
        "value range: [0,1]\npersistence intervals in dim 0:\n [0.125,0.5)\n [0.25, )\n [0,1)\n"
        "persistence intervals in dim 1:\n [0.3,0.4)\n",
        npy(np.array([[0.3, 0.4, 1], *([*point, 0] for point in POINTS)])),
        npy(np.array([[*([*point, 0] for point in POINTS), [0, 0, 0], [0, 0, 1]]])),
        npz(POINTS, [[0.3, 0.4]]),
        npz(h1=np.empty((0, 2)), h0=POINTS),
        npz(diagram=POINTS),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_every_form_gives_the_same_diagram(read, content):
    assert read(content).diagram(0) == POINTS


@given(
    st.lists(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2)),
    st.sampled_from([" ", "\t", ",", ", ", ";"]),
)
def test_written_points_are_read_back_exactly(read, points, separator):
    points = [sorted(point) for point in points]
    text = "".join(f"{birth!r}{separator}{death!r}\n" for birth, death in points)
    assert read(text).diagram(0) == points


@pytest.mark.parametrize("content", ["", "# nothing\n", "birth,death\n", npy(np.array([]))])
def test_an_empty_diagram_is_accepted(read, content):
    assert read(content).diagram(0) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0 1\n\n0.5 nan\n", "line 3: the death is not a number"),
        ("inf inf\n", "line 1: the birth is not a finite"),
        ("0 1\n0.5 0.4\n", "line 2: the death is below"),
        ("0 1\n0 0.2 0.3\n", "line 2 must have 2 values"),
        ("0.1 0.2 0.3\n", "line 1: 3 numbers must be"),
        ("0,125,0,5\n", "line 1: 4 numbers must be"),
        ("0,1\n#N/A,1\n", "line 2: '#N/A' is not a number"),
        ("0.5;1,250\n", "line 1: both points and commas"),
        ("birth,lifetime\n0.1,0.2\n", "must be the death"),
        ("Read me\n", "line 1: 'Read' is not a number"),
        (npy(np.array([[0, 1], [1, 0]])), "point 1: the death is below"),
        (npy(np.zeros((2, 7))), r"shape \(2, 7\)"),
        (npy(np.array([None, 1])), "pickled objects.*savez"),
        (npy(np.zeros((2, 4, 3))), "several diagrams"),
        (npz(circles=POINTS, blobs=POINTS), "named after its dimension"),
        (npz(POINTS)[:-9], "not a whole .npz"),
        ("0,0.1,0.2\n1,0.1,0.3\n2,0.2,0.4\n3,0,1\n", "--columns index,birth,death"),
        (npy(np.zeros((2, 2))).replace(b"(2, 2)", b"(2000000000000, 2)"), "not a whole .npy"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_mistake_is_named_with_its_place(read, content, message):
    with pytest.raises(InvalidError, match=message):
        read(content)


def test_too_many_points_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "DIAGRAM_POINTS", 2)
    with pytest.raises(TooLargeError, match="more than 2 points"):
        read("0 1\n" * 3)


def test_one_dimension_is_picked_and_the_rest_is_reported(plan_of):
    plan = plan_of(files={"a.pers": "0 0 1\n1 0.2 0.3\n1 0.2 0.4\n", "b.pers": "0 0 1\n"})
    assert (plan.diagrams.features, plan.diagrams.dimensions.taken) == (["diagram"], [0])
    assert ["2 in dimension 1"] in plan.remarks.noted.values()
    assert plan_of(dimensions=[1]).diagrams.dimensions.taken == [1]


def test_without_dimension_0_one_must_be_picked(plan_of):
    assert plan_of(files={"a.pers": "1 0 1\n"}).diagrams.dimensions.taken == [1]
    with pytest.raises(InvalidError, match="--dimension"):
        plan_of(files={"b.pers": "2 0 1\n"})


def test_a_folder_of_diagrams_has_its_table_and_its_faults_told_apart(plan_of):
    files = {"a.csv": "0,9", "b": "1 250.5", "c.csv": "1,0", "t.csv": "id,dx\na,nevus\nb,bcc"}
    plan = plan_of("plot.png", files)
    assert [(source.id, labels.diagnosis) for source, labels in plan.cases] == [
        ("a", "nevus"),
        ("b", "bcc"),
    ]
    assert plan.diagrams.value_range == (0, 251)
    assert plan.remarks.left_out == {
        "not readable as a diagram": ["c.csv (line 1: the death is below the birth)"],
        "not diagram files": ["plot.png"],
    }


def test_the_range_covers_every_file_and_a_stray_one_is_named(plan_of):
    plan = plan_of(files={"a": "0 1", "b": "0 0.5", "c": "-0.5 1.5", "d": "0 255"})
    assert plan.diagrams.value_range == (-1, 255)
    assert ["d"] in plan.remarks.noted.values()


def test_a_first_row_that_may_be_a_header_is_told_of(read):
    text = "0,1\n0.1,0.3\n"
    assert read(text).diagram(0) == [[0, 1], [0.1, 0.3]]
    assert "--header" in read(text).doubts[0]
    assert read(text, has_header=True).diagram(0) == [[0.1, 0.3]]
    assert not read(text, has_header=False).doubts
    assert not read("0,1\n0,0.3\n").doubts
    assert "--no-header" in read("0,1\n0.0,0.3\n").doubts[0]


def test_columns_can_be_named(read):
    found = read("7 0.5 0.1 1\n", columns=["index", "death", "birth", "dimension"])
    assert found.points == {1: [[0.1, 0.5]]}
    with pytest.raises(InvalidError, match="--columns names 2, and the file has 3"):
        read("0 1 2", columns=["birth", "death"])


@pytest.mark.parametrize(
    ("other", "expected"), [("0.2 0.4 0", [[0, 0.5]]), ("1 0.2 0.4", []), ("0 0 1", None)]
)
def test_other_files_show_the_order_of_one_that_fits_both(plan_of, other, expected):
    plan = plan_of(files={"a": "0 0.5 1", "b": other}, dimensions=[1])
    assert any("--columns" in said for said in plan.remarks.noted) == (expected is None)
    assert plan.diagrams.read(plan.cases[0].source.files) == {"diagram": expected or []}


@pytest.mark.parametrize("layout", ["{case}/{name}.txt", "{name}/{case}.txt", "{case}_{name}.txt"])
def test_a_case_may_have_several_diagrams(plan_of, tmp_path, layout):
    names = ["red", "excess_red"]
    paths = {case: {n: layout.format(case=case, name=n) for n in names} for case in "ab"}
    files = [*paths["a"].values(), *paths["b"].values(), layout.format(case="c", name="red")]
    plan = plan_of(files=dict.fromkeys(files, "0 1"), diagram_names=names)
    assert {case.source.id: case.source.files for case in plan.cases} == {
        case: {name: tmp_path / path for name, path in its.items()} for case, its in paths.items()
    }
    assert list(plan.remarks.left_out.values()) == [["c"]]


def test_folders_with_the_same_file_names_need_the_names_of_the_diagrams(plan_of):
    files = {f"{case}/{name}.txt": "0 1" for case in "abc" for name in ("red", "blue")}
    with pytest.raises(InvalidError, match="--diagram blue --diagram red"):
        plan_of(files=files)
