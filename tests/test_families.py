import csv
from pathlib import Path

import pytest

from cornerpoint import families
from cornerpoint.families import Families, Family, usual_family

USUAL = {
    ("melanoma", "malignant"): ["mel", "Melanoma, NOS", "Melanoma Invasive", "lentigo maligna"],
    ("nevus", "benign"): ["nv", "Naevus", "Nevus, NOS, Junctional", "Nevus, Balloon cell"],
    ("basal cell carcinoma", "malignant"): ["bcc", "Basal cell carcinoma, Combined subtypes"],
    ("squamous cell carcinoma", "malignant"): ["SCC", "Bowen's disease", "Verrucous carcinoma"],
    ("actinic keratosis", "indeterminate"): ["akiec", "ACK", "Actinic keratosis, Bowenoid"],
    ("benign keratosis", "benign"): ["bkl", "seborrheic_keratosis", "Solar lentigo"],
    ("lentigo", "benign"): ["Lentigo NOS", "Ink-spot lentigo"],
    ("dermatofibroma", "benign"): ["df"],
    ("vascular lesion", "benign"): ["vasc", "Nevus anemicus"],
    ("benign adnexal tumor", "benign"): ["Nevus sebaceus"],
    ("benign, not specified", "benign"): ["Benign", "Benign melanocytic proliferations"],
    ("Merkel cell carcinoma", "malignant"): ["MCC"],
}


@pytest.mark.parametrize(("family", "labels"), USUAL.items())
def test_the_usual_names_find_their_family(family, labels):
    assert {Families({}, {}).of(label) for label in labels} == {family}


@pytest.mark.parametrize(
    "label",
    ["melanoma?", "nevus or melanoma", "not melanoma", "non-melanoma", "r/o bcc", "unknown", "1"],
)
def test_a_doubtful_label_is_its_own_family(label):
    assert Families({}, {}).of(label) == Family(label, None)


def test_each_term_of_the_taxonomy_has_its_family_and_each_family_one_nature():
    with Path(families.__file__).with_name("isic_diagnoses.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 300
    for row in rows:
        family = Family(row["family"], row["nature"])
        assert usual_family(row["diagnosis"].upper()) == family
        assert Families({}, {}).of(row["family"]) == family
