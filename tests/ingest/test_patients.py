"""Patients, dates, and lesion ids that cannot be one lesion."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint.errors import InvalidError
from cornerpoint.ingest.columns import Columns
from cornerpoint.ingest.dates import DateReader
from cornerpoint.ingest.labeling import Labeling
from cornerpoint.ingest.plan import plan_import


@pytest.fixture
def plan(plan_of):
    """Plan a table whose rows are about p0.jpg, p1.jpg and so on."""

    def plan(header, *rows, prefix="", **columns):
        text = f"image;{header}\n" + "".join(f"p{at};{row}\n" for at, row in enumerate(rows))
        pictures = [f"p{at}.jpg" for at in range(len(rows))]
        labeling = Labeling(columns=Columns(**columns))
        return plan_of(pictures, {"t.csv": text}, labeling, id_prefix=prefix)

    return plan


def field(plan, name):
    return [getattr(case.labels, name) for case in plan.cases]


@pytest.mark.parametrize("header", ["patient_id", "Patient ID", "Patient", "MRN", "Pat.-Nr."])
def test_patient_ids_are_found_by_the_usual_names(plan, header):
    ids = ["007", "PAT_1516", "IP_7279968", "Patient 12", "B", "UKE-DERM-17", "deadbeef-cafe"]
    found = plan(header, *ids, "12.0", "unknown", "")
    assert field(found, "patient_id") == [*ids, "12", None, None]


@pytest.mark.parametrize(
    "name", ["Ann Other", "OTHER", "Other^Ann", "Other, Ann 1970", "Other_Ann_1970", "某人"]
)
def test_a_name_is_never_a_patient_id(plan, name):
    for found in (plan("patient_id", name), plan("patient", name, *"1234")):
        assert field(found, "patient_id")[0] is None
        assert "may be" in str(found.remarks)
        assert name not in str(found.remarks)
    with pytest.raises(InvalidError, match="people's names"):
        plan("who", name, patient="who")


def test_a_column_of_ids_is_taken_beside_one_of_names(plan):
    assert field(plan("patient_id;patient", "Ann Other;17"), "patient_id") == ["17"]


def test_columns_can_be_named_or_waived_and_the_prefix_keeps_patients_apart(plan):
    table = "patient_id;date;chart;seen", "1;2020-01-02;2;2021-03-04"
    chosen = plan(*table, patient="chart", date="seen", prefix="north-").cases[0].labels
    assert (chosen.patient_id, chosen.taken) == ("north-2", "2021-03-04")
    assert not plan(*table, patient="none", date="none").cases[0].labels.stated()


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-25", "2021/3/25", "2021.03.25", "20210325", "2021年3月25日", "44280", "44280.5"),
        *("2021-03-25T23:30:00-05:00", "2021-03-25 08:15:00.123Z", "2021:03:25 08:15:00"),
        *("25.03.2021", "25. 3. 21", "25/03/2021 14:05", "3/25/21", "03-25-2021 2:05 PM"),
        *("25 March 2021", "March 25th, 2021", "25-Mar-21", "25MAR2021", "Thu, 25 Mar 2021"),
        *("25. März 2021", "25 mars 2021", "25 de marzo de 2021", "2021-Mar-25"),
    ],
)
def test_dates_as_people_write_them(plan, cell):
    assert field(plan("Visit date", cell), "taken") == ["2021-03-25"]


def test_a_workbook_s_dates_are_read_and_a_date_of_birth_is_not(plan_of, workbook):
    day = datetime.datetime(2021, 3, 4, 9, 30)
    rows = [["image", "Date of birth", "taken"], ["a", datetime.date(1970, 1, 2), day]]
    assert field(plan_of("a.jpg", {"t.xlsx": workbook(rows)}), "taken") == ["2021-03-04"]


@pytest.mark.parametrize(
    ("cells", "order", "expected"),
    [
        (["01/02/2021", "13/02/2021"], None, ["2021-02-01", "2021-02-13"]),
        (["01/02/2021", "02/13/2021"], None, ["2021-01-02", "2021-02-13"]),
        (["01/02/2021", "2021-02-13"], "mdy", ["2021-01-02", "2021-02-13"]),
        (["21-02-01", "21-02-13"], "ymd", ["2021-02-01", "2021-02-13"]),
        (["01/02/2021", "02/02/2021"], None, [None, "2021-02-02"]),
        (["01/02/2021", "13/02/2021", "02/13/2021"], None, [None, "2021-02-13", "2021-02-13"]),
        (["21-02-01", "21-02-13"], None, [None, None]),
    ],
)
def test_the_column_shows_the_order_or_a_message_asks_for_it(plan, cells, order, expected):
    found = plan("date", *cells, date_order=order)
    assert field(found, "taken") == expected
    asked = [names for said, names in found.remarks.noted.items() if "--date-order" in said]
    assert [names[0] for names in asked] == [f"{cells[0]} (t.csv row 2)"] * (None in expected)


@pytest.mark.parametrize(
    "cell", ["2021", "March 2021", "31.02.2021", "2999-01-01", "5 jui 2021", "7"]
)
def test_what_is_no_date_is_named(plan, cell):
    found = plan("date", cell)
    assert field(found, "taken") == [None]
    assert [f"{cell} (t.csv row 2)"] in found.remarks.noted.values()


@given(
    st.lists(st.dates(datetime.date(1970, 1, 1), datetime.date(2025, 1, 1)), max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y-%m-%d", "%d %b %Y"]),
)
def test_a_date_is_never_read_as_another(days, form):
    reader = DateReader(day.strftime(form) for day in days)
    assert all(day in reader.candidates(day.strftime(form)) for day in days)


@pytest.mark.parametrize(
    ("header", "rows", "fault"),
    [
        ("sex", ["F", "male"], "both sexes"),
        ("age", ["20", "75"], "the ages 20 and 75"),
        ("dx", ["nevus", "bcc"], "the diagnoses bcc, nevus"),
        ("dx;age", ["nevus;40", "bcc;41", "df;42"], "the diagnoses"),
        ("patient_id;dx;site", ["1;nevus;back", "1;bcc;face"], "the sites back, face"),
        ("Patient name", ["Ann Other", "Mel Other"], "several people"),
    ],
)
def test_a_lesion_id_that_cannot_be_one_lesion_stops_the_import(plan, header, rows, fault):
    table = f"lesion_id;{header}", *(f"L1;{row}" for row in rows)
    with pytest.raises(InvalidError, match=rf"'L1'.*{fault}.*\(p0, p1.*--lesion-column none"):
        plan(*table)
    assert set(field(plan(*table, lesion=["none"]), "lesion_id")) == {None}


def test_a_diagnosis_may_be_revised_at_a_later_visit(plan):
    found = plan("lesion_id;dx;date;sex", "L1;nevus;2020-01-02;F", "L1;melanoma;2021-01-02;female")
    assert found.remarks.noted["Lesions whose pictures have different diagnoses"] == ["'L1'"]


def test_a_real_archive_of_patients(public_data):
    found = plan_import(public_data / "acral", Labeling())
    assert found.remarks.left_out_count == 11  # Clinical photographs.
    assert any(field(found, "patient_id"))
    assert set(field(found, "confirmed")) == {True, False, None}
