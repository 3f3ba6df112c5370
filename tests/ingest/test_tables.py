import io
import zipfile

import pytest

from cornerpoint import limits
from cornerpoint.errors import InvalidError, TooLargeError
from cornerpoint.ingest.columns import Columns
from cornerpoint.ingest.diagram_files import Reading
from cornerpoint.ingest.labeling import Labeling
from cornerpoint.ingest.labels import TableLabels

PICTURES = "007.jpg b.png"
EXPECTED = {
    "007": TableLabels("nevus", "L1", {"age": 45, "sex": "male"}),
    "b": TableLabels("melanoma, in situ", None, {"age": 52.5, "sex": "female"}),
}
CLEAN = 'image,dx,age,sex,lesion_id\n007,nevus,45,male,L1\nb,"melanoma, in situ",52.5,female,\n'
SEMICOLONS = "image;dx;age;sex;lesion_id\n007;nevus;45;male;L1\nb;melanoma, in situ;52,5;female;\n"


def labels(plan):
    return {case.source.id: case.labels for case in plan.cases}


def diagnoses(plan):
    return {case.source.id: case.labels.diagnosis for case in plan.cases}


def choosing(**columns):
    return Labeling(columns=Columns(**columns))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("image,dx,age,sex,lesion_id", " IMAGE , Dx,Age (years) ,SEX,Lesion ID"),
        "Diagnosis, by image; March\n\nSite:,North clinic\n" + CLEAN,
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace("\n", "\n\n,,,,\n  \n"),
        CLEAN.replace("007,", "007.jpg,").replace("b,", "B.PNG,"),
        CLEAN.replace("007,", "C:\\photos\\007.jpg,").replace("b,", "b.bmp,"),
        CLEAN.replace("007,", "7,").replace(",45,", ",45 years,"),
        CLEAN.replace(",45,", ",45.0,").replace("female,", "female,n/a"),
    ],
)
def test_a_table_gives_the_same_cases_however_it_was_saved(plan_of, text):
    plan = plan_of(PICTURES, {"cases.csv": text})
    assert labels(plan) == EXPECTED
    assert not plan.remarks.left_out


def test_a_workbook_gives_the_same_cases(plan_of, workbook):
    rows = [
        ["Lesions of March"],
        [],
        [None, "Image ", "DX", "age", "sex", "lesion id"],
        [None, 7, "nevus", 45.0, "male", "L1"],
        [],
        [None, "b", "melanoma, in situ", 52.5, "female"],
    ]
    assert labels(plan_of(PICTURES, {"t.xlsx": workbook([["Read me"]], rows)})) == EXPECTED


def test_merged_cells_count_for_each_of_their_rows(plan_of, workbook):
    rows = [["Image", "Diagnosis"], ["a", "nevus"], ["b"], ["c", "melanoma"]]
    plan = plan_of("a.jpg b.jpg c.jpg", {"t.xlsx": workbook(rows, merged=["B2:B3"])})
    assert diagnoses(plan) == {"a": "nevus", "b": "nevus", "c": "melanoma"}


def test_another_encoding_is_named_and_then_read(plan_of):
    files = {"t.csv": "image,dx\na,Nävus\n".encode("cp1252")}
    with pytest.raises(InvalidError, match=r"t\.csv.*--encoding"):
        plan_of("a.jpg", files)
    assert diagnoses(plan_of("a.jpg", files, reading=Reading("cp1252"))) == {"a": "Nävus"}


def test_ids_that_differ_in_their_zeros_stay_apart(plan_of):
    plan = plan_of("007.jpg 07.jpg", {"t.csv": "id,dx\n7,bcc\n007,nevus\n07,melanoma\n"})
    assert diagnoses(plan) == {"007": "nevus", "07": "melanoma"}
    assert plan.remarks.left_out == {"rows without a file": ["7 (t.csv row 2)"]}


def test_a_row_number_is_not_taken_for_the_id(plan_of):
    plan = plan_of("1.jpg 2.jpg", {"t.csv": "id,photo,dx\n1,2,nevus\n2,1,melanoma\n"})
    assert diagnoses(plan) == {"1": "melanoma", "2": "nevus"}


def test_two_columns_of_files_need_a_choice(plan_of):
    files = {"t.csv": "overview,close,dx\na,b,nevus\n"}
    with pytest.raises(InvalidError, match="--id-column"):
        plan_of("a.jpg b.jpg", files)
    assert diagnoses(plan_of(files=files, labeling=choosing(id="Close"))) == {"b": "nevus"}


@pytest.mark.parametrize(
    "text",
    [
        "image,Diagnosis\na,nevus\nb,melanoma",
        "image,clinical diagnosis,dx,dx_type\na,bcc,nevus,histo\nb,bcc,melanoma,histo",
        "image,diagnosis,nevus,melanoma\na,nevus,,X\nb,melanoma,X,",
        "image,Final diagnosis,Diagnosis date\na,nevus,2020\nb,melanoma,2021",
        "image,label\na,nevus\nb,melanoma",
        "image,NEVUS,Melanoma,biopsied\na,1.0,0.0,1\nb,0.0,1.0,1",
        "image;nevus;melanoma;family history of melanoma\na;1,0;0,0;1\nb;0,0;1,0;0",
        "image,Nevus,Melanoma,Red\na,x,,X\nb,, X ,X",
        "image,Diagnosis,,age\n,Nevus,Melanoma,\na,X,,\nb,,X,",
        "isic_id,diagnosis_1,diagnosis_2,diagnosis_3\na,Benign,Other,nevus\nb,melanoma,,",
    ],
)
def test_the_diagnosis_is_found_in_any_layout(plan_of, text):
    assert diagnoses(plan_of("a.jpg b.jpg", {"t.csv": text})) == {"a": "nevus", "b": "melanoma"}


def test_an_unfamiliar_one_hot_column_completes_the_familiar_ones(plan_of):
    plan = plan_of("a.jpg b.jpg", {"t.csv": "image,MEL,LPLK,biopsied\na,1,0,1\nb,0,1,1"})
    assert diagnoses(plan) == {"a": "mel", "b": "lplk"}


def test_ph2_has_its_three_columns_of_marks(plan_of, workbook):
    rows = [
        [None, None, "Legends"],
        [None, None, "Asymmetry", 0, "Symmetric"],
        [None, None, "Clinical Diagnosis"],
        [
            "Image Name",
            "Histological Diagnosis",
            "Common Nevus",
            "Atypical Nevus",
            "Melanoma",
            "Red",
        ],
        ["IMD001", None, "X", None, None, "X"],
        ["IMD002", "Lentigo Maligna", None, None, "X"],
        ["IMD003", "Dysplastic Nevus", None, "X"],
    ]
    plan = plan_of("IMD001.bmp IMD002.bmp IMD003.bmp", {"PH2.xlsx": workbook(rows)})
    assert list(diagnoses(plan).values()) == ["common nevus", "melanoma", "atypical nevus"]


@pytest.mark.parametrize(
    "header", ["image,clinical diagnosis,histology", "image,dx,diagnosis", "image,before,after"]
)
def test_rival_columns_name_the_option_that_settles_them(plan_of, header):
    files = {"t.csv": f"{header}\na,nevus,melanoma\n"}
    with pytest.raises(InvalidError, match="--diagnosis-column"):
        plan_of("a.jpg", files)
    settled = choosing(diagnosis=[header.split(",")[2]])
    assert diagnoses(plan_of(labeling=settled)) == {"a": "melanoma"}


def test_zeros_are_a_nevus_under_the_header_of_isic_2017(plan_of):
    text = "image_id,melanoma,seborrheic_keratosis\na,0.0,0.0\nb,0.0,1.0\n"
    plan = plan_of("a.jpg b.jpg", {"t.csv": text})
    assert diagnoses(plan) == {"a": "nevus", "b": "seborrheic_keratosis"}


def test_zeros_need_a_meaning_elsewhere(plan_of):
    with pytest.raises(InvalidError, match=r"row 2 .*--unmarked"):
        plan_of("a.jpg b.jpg", {"t.csv": "image_id,melanoma,bcc\na,0,0\nb,0,1\n"})
    assert diagnoses(plan_of(labeling=choosing(unmarked="benign"))) == {"a": "benign", "b": "bcc"}
    assert diagnoses(plan_of(labeling=choosing(unmarked="unknown"))) == {"a": None, "b": "bcc"}


def test_rows_with_unclear_marks_are_left_out(plan_of):
    text = "image,nevus,melanoma\na,X,X\nb,maybe,\nc,X,\nd,X,\n"
    plan = plan_of("a.jpg b.jpg c.jpg d.jpg", {"t.csv": text})
    assert diagnoses(plan) == {"c": "nevus", "d": "nevus"}
    assert list(plan.remarks.left_out.values()) == [["a (t.csv row 2)"], ["b (t.csv row 3)"]]


def test_spellings_of_a_diagnosis_are_one(plan_of):
    text = "image,dx\na,Melanoma\nb,melanoma \nc,MELANOMA\nd,BCC\ne,unknown\n"
    plan = plan_of("a.jpg b.jpg c.jpg d.jpg e.jpg", {"t.csv": text})
    assert list(diagnoses(plan).values()) == ["melanoma", "melanoma", "melanoma", "BCC", None]


def test_diagnoses_that_the_service_keeps_apart_stay_apart(plan_of):
    text = "image,dx\na,type 1²\nb,type 12\nc,CAFÉ\nd,cafe\u0301\n"
    plan = plan_of("a.jpg b.jpg c.jpg d.jpg", {"t.csv": text})
    assert list(diagnoses(plan).values()) == ["type 1²", "type 12", "café", "café"]


def test_full_width_letters_still_name_a_file(plan_of):
    plan = plan_of("img1.jpg img2.jpg", {"t.csv": "image,dx\nＩＭＧ１,nevus\nimg2,melanoma\n"})
    assert diagnoses(plan) == {"img1": "nevus", "img2": "melanoma"}


def test_what_does_not_fit_is_named_and_the_rest_is_kept(plan_of):
    text = "image,dx,age\na,nevus\na,Nevus\nb,nevus\nb,melanoma\ngone,nevus\nd,nevus,52,5\n"
    junk = ".DS_Store Thumbs.db ._a.jpg __MACOSX/a.jpg ~$t.xlsx"
    plan = plan_of(f"a.jpg b.jpg c.jpg d.jpg notes.pdf {junk}", {"t.csv": text})
    assert diagnoses(plan) == {"a": "nevus"}
    assert plan.remarks.left_out == {
        "not photographs": ["notes.pdf"],
        "rows without a file": ["gone (t.csv row 6)"],
        "rows that repeat another": ["a (t.csv row 3)"],
        "the id is repeated, in rows that disagree": ["b (t.csv rows 4, 5)"],
        "the row has more cells than the header": ["d (t.csv row 7)"],
        "files without a row (--include-unlisted adds them)": ["c.jpg"],
    }
    assert diagnoses(plan_of(labeling=Labeling(include_unlisted=True))) == {"a": "nevus", "c": None}


@pytest.mark.parametrize(
    "text",
    [
        "file,dx\nleft/IMG_1.jpg,nevus\nright\\IMG_1,melanoma\n",
        "folder,file,dx\nleft,IMG_1.jpg,nevus\nright,IMG_1.jpg,melanoma\n",
    ],
)
def test_rows_tell_namesakes_apart_by_their_folders(plan_of, text):
    plan = plan_of("left/IMG_1.jpg right/IMG_1.jpg", {"t.csv": text})
    assert diagnoses(plan) == {"left_IMG_1": "nevus", "right_IMG_1": "melanoma"}


def test_a_row_that_fits_two_files_labels_neither(plan_of):
    plan = plan_of("left/IMG_1.jpg right/IMG_1.jpg", {"t.csv": "file,dx\nIMG_1,nevus\n"})
    assert diagnoses(plan) == {"left_IMG_1": None, "right_IMG_1": None}
    assert plan.remarks.left_out_count == 1


def test_other_columns_are_kept_only_when_asked(plan_of):
    text = (
        "image,dx,Patient name,age_approx,Gender,localization,copyright_license,Size,Ward\n"
        'a,nevus,A. N. Other,30,F,back,CC-0,"1,250.5",007\nb,nevus,,born 1950,,,,3,12\n'
    )
    usual = {"age": 30, "sex": "F", "site": "back", "license": "CC-0"}
    plan = plan_of("a.jpg b.jpg", {"t.csv": text})
    assert [case.labels.metadata for case in plan.cases] == [usual, {}]
    kept = labels(plan_of(labeling=choosing(keep=["size", "ward"])))
    assert kept["a"].metadata == usual | {"size": 1250.5, "ward": "007"}
    assert kept["b"].metadata == {"size": 3, "ward": "12"}
    with pytest.raises(InvalidError, match=r"'weight'.*'Size'"):
        plan_of(labeling=choosing(keep=["weight"]))


def test_lesions_numbered_within_each_patient_are_not_merged(plan_of):
    plan = plan_of("a.jpg b.jpg", {"t.csv": "image,patient_id,lesion_id\na,P1,1\nb,P2,1\n"})
    assert [(one.patient_id, one.lesion_id) for _, one in plan.cases] == [("P1", "1"), ("P2", "1")]
    plan = plan_of(labeling=choosing(lesion=["patient_id", "lesion_id"]))
    assert [case.labels.lesion_id for case in plan.cases] == ["P1-1", "P2-1"]


def test_tables_that_agree_are_joined(plan_of):
    plan = plan_of("a.jpg", {"truth.csv": "image,dx\na,nevus", "more.csv": "image,age\na,30"})
    assert labels(plan) == {"a": TableLabels("nevus", None, {"age": 30})}


def test_tables_that_disagree_need_a_choice(plan_of, workbook, tmp_path):
    sheets = [[["image", "dx"], ["a", diagnosis]] for diagnosis in ("nevus", "bcc")]
    with pytest.raises(InvalidError, match=r"disagree about a.*--metadata.*--sheet"):
        plan_of("a.jpg", {"t.xlsx": workbook(*sheets), "old.csv": "image,dx\na,melanoma"})
    chosen = Labeling(tables=[tmp_path / "t.xlsx"], sheet="sheet 2")
    assert diagnoses(plan_of(labeling=chosen)) == {"a": "bcc"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "a,1.0\n", "no header"),
        ("t.csv", "image,dx\nz,nevus\n", "no row names a file"),
        ("t.csv", 'image,dx\na,"nevus\nb,bcc\n', "row 2 has a stray quotation mark"),
        ("t.xlsx", "not a workbook", "not a readable .xlsx"),
        ("t.xls", "old", "save the table as .xlsx or .csv"),
    ],
)
def test_an_unusable_table_stops_the_import_unless_it_is_waived(plan_of, name, content, message):
    with pytest.raises(InvalidError, match=f"{name}: .*{message}.*--no-metadata"):
        plan_of("a.jpg", {name: content})
    assert diagnoses(plan_of(labeling=Labeling(tables=[]))) == {"a": None}


def test_a_workbook_that_unpacks_past_the_limit_is_refused(plan_of, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", limits.MEBIBYTE)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * limits.MEBIBYTE))
    with pytest.raises(TooLargeError, match="unpacks to more than 1 MiB"):
        plan_of("a.jpg", {"t.xlsx": file.getvalue()})


@pytest.mark.parametrize(
    "text",
    [
        "a,nevus\nb,melanoma\n",
        "nevus;a.jpg\nmelanoma;b.jpg\n",
        "a,nevus\nb,melanoma,histo,45\n",
        "L1\ta\tnevus\nL2\tb\tmelanoma\n",
        "0,1\na,nevus\nb,melanoma\n",
        ",0,1\n0,a,nevus\n1,b,melanoma\n",
        ",diagnosis\na,nevus\nb,melanoma\n",
        '"","dx"\n"a","nevus"\n"b","melanoma"\n',
        ",nevus,melanoma\na,1,0\nb,0,1\n",
        ",image,dx\n0,a,nevus\n1,b,melanoma\n",
        "dx\na\tnevus\nb\tmelanoma\n",
        "dx,age\na,nevus,4\nb,melanoma,5\n",
        '"image","dx"\n"1","a","nevus"\n"2","b","melanoma"\n',
    ],
)
def test_no_row_is_lost_to_a_missing_or_partial_header(plan_of, text):
    plan = plan_of("a.jpg b.jpg", {"t.csv": text})
    assert diagnoses(plan) == {"a": "nevus", "b": "melanoma"}
    assert not plan.remarks.left_out


def test_the_advice_for_a_table_without_a_header_costs_no_row(plan_of):
    plan = plan_of("a.jpg b.jpg", {"t.csv": "a,lichen\nb,scar\n"})
    assert any("--diagnosis-column 'column 2'" in said for said in plan.remarks.noted)
    plan = plan_of(labeling=choosing(diagnosis=["column 2"]))
    assert diagnoses(plan) == {"a": "lichen", "b": "scar"}
    files = {"t.csv": "image,malignant\na,0.0\nb,1.0\n"}
    plan = plan_of(files=files, labeling=choosing(unmarked="benign"))
    assert diagnoses(plan) == {"a": "benign", "b": "malignant"}


def test_a_first_row_without_a_file_is_still_a_row(plan_of):
    plan = plan_of("b.jpg", {"t.csv": "a,nevus\nb,melanoma\n"})
    assert diagnoses(plan) == {"b": "melanoma"}
    assert plan.remarks.left_out == {"rows without a file": ["a (t.csv row 1)"]}


@pytest.mark.parametrize("pictures", [{"z.csv": "lesion_id,isic_id\nL1,a\nL1,b\nL2,c\n"}, {}])
def test_a_table_of_lesions_is_joined_through_another_or_through_folders(plan_of, pictures):
    truth = {"truth.csv": "lesion_id,MEL,NV\nL1,1.0,0.0\nL2,0.0,1.0\nL3,0.0,1.0\n"}
    plan = plan_of("L1/a.jpg L1/b.jpg L2/c.jpg", truth | pictures)
    assert list(labels(plan).values()) == [TableLabels("mel", "L1")] * 2 + [TableLabels("nv", "L2")]
    assert plan.remarks.left_out == {"rows without a file": ["L3 (truth.csv row 4)"]}


def test_a_table_of_lesions_needs_the_patient_where_ids_repeat(plan_of):
    files = {"f.csv": "image,patient_id,lesion_id\na,1,L1\nb,2,L1", "t.csv": "lesion_id,dx\nL1,bcc"}
    assert diagnoses(plan_of("a.jpg b.jpg", files)) == {"a": None, "b": None}
    files["t.csv"] = "patient_id,lesion_id,dx\n1,L1,bcc\n2,L1,nevus"
    assert diagnoses(plan_of(files=files)) == {"a": "bcc", "b": "nevus"}


@pytest.mark.parametrize("fancy", ["blue nevus.", "Blue_Nevus", "blue nevus;"])
def test_of_two_spellings_the_plain_one_wins(plan_of, fancy):
    files = {
        "t.csv": f"image,dx\na,{fancy}\nb,{fancy}\nc,{fancy}",
        "u.csv": "image,dx\nc,blue nevus",
    }
    assert set(diagnoses(plan_of("a.jpg b.jpg c.jpg", files)).values()) == {"blue nevus"}


def test_pictures_that_are_no_dermoscopy_are_left_out_and_counted(plan_of):
    kinds = ["dermoscopic", "", "Dermoscopy, close-up", "jpg"]
    kinds += ["clinical: close-up", "TBP tile: overview", "RCM: mosaic", "Total body", "confocal"]
    rows = "".join(f'p{at},"{kind}"\n' for at, kind in enumerate(kinds))
    plan = plan_of([f"p{at}.jpg" for at in range(9)], {"t.csv": f"isic_id,Image type\n{rows}"})
    assert list(labels(plan)) == ["p0", "p1", "p2", "p3"]
    assert plan.remarks.left_out_count == 5
    assert len(plan_of(labeling=Labeling(all_image_types=True)).cases) == 9


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("dx_type", ["histo", "follow_up", ""]),
        ("dx_type", ["biopsy", "confocal", "other"]),
        ("diagnosis_confirm_type", ["histopathology", "single image expert consensus", "n/a"]),
        ("Confirmed by", ["Histology and dermoscopy", "no biopsy", "A. N. Other"]),
        ("biopsed", ["True", "False", ""]),
        ("Histology", ["yes", "no", "unknown"]),
    ],
)
def test_confirmation_by_histopathology(plan_of, header, cells):
    rows = "".join(f"{name},nevus,{cell}\n" for name, cell in zip("abc", cells, strict=True))
    plan = plan_of("a.jpg b.jpg c.jpg", {"t.csv": f"image,dx,{header}\n{rows}"})
    assert [case.labels.confirmed for case in plan.cases] == [True, False, None]


def test_a_diagnosis_under_histology_is_a_confirmed_one(plan_of):
    plan = plan_of("a.jpg b.jpg", {"t.csv": "image,histology\na,nevus\nb,\n"})
    assert list(labels(plan).values()) == [TableLabels("nevus", confirmed=True), TableLabels()]
    plan = plan_of(files={"t.csv": "image,dx,histology\na,nv,blue nevus\nb,nv,melanoma\n"})
    assert [case.labels.confirmed for case in plan.cases] == [True, None]
