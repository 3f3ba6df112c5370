from collections import Counter

import pytest

from benchmarks import datasets
from cornerpoint import limits
from cornerpoint.errors import InvalidError
from cornerpoint.ingest.labeling import Labeling
from cornerpoint.ingest.plan import plan_import


def masks(plan, root):
    found = {case.source.id: case.source.files.get("mask") for case in plan.cases}
    return {name: path and path.relative_to(root).as_posix() for name, path in found.items()}


def diagnoses(plan):
    return {case.source.id: case.labels.diagnosis for case in plan.cases}


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("a.jpg", "a_mask.png"),
        ("a.JPG", "A-Mask.jpg"),
        ("a.jpg", "a.jpg.mask.png"),
        ("a.jpg", "mask_a.png"),
        ("a.jpg", "a_lesion_mask.png"),
        ("images/a.jpg", "masks/a.png"),
        ("images/a.jpg", "Ground Truth/a.png"),
        ("images/a.jpg", "labels/a.png"),
        ("nevus/a.jpg", "masks/a_segmentation.png"),
        ("Training_Data/a.jpg", "Training_Part1_GroundTruth/a_segmentation.png"),
        ("all/a/a_Dermoscopic_Image/a.bmp", "all/a/a_lesion/a_lesion.bmp"),
        ("visit/a.jpg", "visit/mask.png"),
    ],
)
def test_masks_are_found_by_the_usual_names(plan_of, tmp_path, image, mask):
    plan = plan_of([image, mask])
    assert masks(plan, tmp_path) == {"a": mask}
    assert not plan.remarks.left_out


def test_namesakes_keep_their_own_masks(plan_of, tmp_path):
    plan = plan_of(
        "images/x/a.jpg images/y/a.jpg masks/x/a.png masks/y/a.png "
        "train/images/b.jpg train/masks/b.png test/images/b.jpg test/masks/b.png"
    )
    assert masks(plan, tmp_path) == {
        "images_x_a": "masks/x/a.png",
        "images_y_a": "masks/y/a.png",
        "train_images_b": "train/masks/b.png",
        "test_images_b": "test/masks/b.png",
    }


def test_a_doubtful_mask_is_named_and_not_used(plan_of, tmp_path):
    plan = plan_of(
        "x/a.jpg y/a.jpg masks/a.png x/b.jpg y/b_mask.png c.jpg c_mask.png c_seg.png "
        "c_superpixels.png IMD002_R1_Label4.bmp"
    )
    assert masks(plan, tmp_path) == dict.fromkeys(["x_a", "y_a", "b", "c"])
    assert plan.remarks.left_out_count == 6


def test_photographs_with_names_like_masks_stay_photographs(plan_of, tmp_path):
    plan = plan_of(["arm.jpg", "arm_lesion.jpg", "leg_lesion.png", "without masks/b.jpg"])
    assert masks(plan, tmp_path) == dict.fromkeys(["arm", "arm_lesion", "leg_lesion", "b"])


def test_a_folder_of_masks_can_be_named(plan_of, tmp_path):
    plan = plan_of("a.jpg outlines/a.png", masks=tmp_path / "outlines")
    assert masks(plan, tmp_path) == {"a": "outlines/a.png"}


def test_different_pictures_of_one_name_get_ids_from_their_paths(plan_of):
    plan = plan_of("x/IMG_0001.jpg y/IMG_0001.jpg y/IMG_0002.jpg a.jpg a.png")
    assert set(diagnoses(plan)) == {"x_IMG_0001", "y_IMG_0001", "IMG_0002", "a.jpg", "a.png"}


def test_ids_are_distinct_and_valid_whatever_the_paths(plan_of):
    long = "n" * 200
    names = [
        "x/a.jpg",
        "y/a.jpg",
        "x_a.jpg",
        f"{long}/{long}.jpg",
        f"{long}.jpg",
        " .jpg",
        "\n.png",
    ]
    ids = list(diagnoses(plan_of(names)))
    assert len(ids) == len(names)
    assert all(0 < len(name) <= limits.TEXT_LENGTH and name.isprintable() for name in ids)


def test_a_copy_under_the_same_name_is_taken_once(plan_of):
    plan = plan_of(files={"part_1/a.jpg": "same", "part_2/a.jpg": "same"})
    assert list(diagnoses(plan)) == ["a"]
    assert list(plan.remarks.left_out.values()) == [["part_2/a.jpg"]]


def test_dicom_needs_no_extension(plan_of):
    assert list(diagnoses(plan_of(files={"1.2.840.5": bytes(128) + b"DICM"}))) == ["1.2.840.5"]


def test_links_are_followed_but_not_in_circles(plan_of, tmp_path, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "b.jpg").touch()
    (tmp_path / "linked").symlink_to(elsewhere)
    (tmp_path / "circle").symlink_to(tmp_path)
    (tmp_path / "broken.jpg").symlink_to(tmp_path / "gone")
    plan = plan_of("a.jpg")
    assert list(diagnoses(plan)) == ["a", "b"]
    assert list(plan.remarks.left_out.values()) == [["broken.jpg"]]


def test_a_folder_per_diagnosis(plan_of):
    plan = plan_of(
        "train/Melanoma/images/a.jpg train/lichen/b.jpg test/melanoma/2021/c.jpg "
        "test/unsorted/d.jpg e.jpg"
    )
    assert diagnoses(plan) == {
        "a": "melanoma",
        "b": "lichen",
        "c": "melanoma",
        "d": None,
        "e": None,
    }


def test_folders_of_patients_are_not_diagnoses_unless_that_is_asked_for(plan_of):
    plan = plan_of(["Mel Other/a.jpg", "Ann Other/b.jpg"])
    assert diagnoses(plan) == {"a": None, "b": None}
    assert any("--folders-are-diagnoses" in sentence for sentence in plan.remarks.noted)
    forced = plan_of(labeling=Labeling(folders_are_diagnoses=True))
    assert diagnoses(forced) == {"a": "Mel Other", "b": "Ann Other"}


def test_a_picture_filed_under_two_diagnoses_is_left_out(plan_of):
    plan = plan_of("nevus/b.jpg", {"nevus/a.jpg": "same", "melanoma/a.jpg": "same"})
    assert diagnoses(plan) == {"b": "nevus"}


def test_a_table_goes_before_the_folders(plan_of):
    assert diagnoses(plan_of("nevus/a.jpg", {"t.csv": "image,dx\na,bcc"})) == {"a": "bcc"}


def test_a_folder_with_nothing_to_import_is_refused(plan_of):
    with pytest.raises(InvalidError, match="no photograph and no diagram file"):
        plan_of("notes.pdf")


@pytest.mark.parametrize("name", ["ph2", "ham10000", "isic2017"])
def test_public_data_sets_are_read_as_they_are(public_data, name):
    plan = plan_import(public_data / name, Labeling())
    found = {
        (source.id, *source.files.values(), labels.diagnosis, labels.lesion_id or source.id)
        for source, labels in plan.cases
    }
    assert found == {sample[:5] for sample in getattr(datasets, name)()}
    assert not plan.remarks.left_out


def test_a_download_of_the_isic_archive_is_read_as_it_is(public_data):
    cases = plan_import(public_data / "isic-archive", Labeling()).cases
    assert Counter(case.labels.diagnosis for case in cases) == {"nevus": 5, "melanoma": 1}
    assert {key for case in cases for key in case.labels.metadata} == {
        "age",
        "sex",
        "site",
        "license",
    }
