"""The usual names of diagnoses, grouped into families after the ISIC Archive's taxonomy."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, cast

import orjson

from cornerpoint.validation import folded

Nature = Literal["benign", "malignant", "indeterminate"]


class Family(NamedTuple):
    name: str
    nature: Nature | None
    """None for a diagnosis that has no family, and so is its own."""


# Whole labels only: "melanoma?" and "nevus or melanoma" must match nothing.
_NEVUS_KINDS = (
    "melanocytic|common|atypical|dysplastic|clark|compound|junctional|dermal|intradermal|blue|"
    "congenital|acral|spitz|reed|halo|combined|recurrent|lentiginous|benign|nos|pigmented|cellular|nevocellular|spilus"
)
_MELANOMA_KINDS = (
    "malignant|invasive|in situ|nodular|superficial spreading|acral|lentiginous|lentigo maligna|"
    "amelanotic|desmoplastic|nevoid|metastasis|metastatic|cutaneous|nos|spitzoid|mucosal|subungual"
)
_CARCINOMA_KINDS = (
    "invasive|nodular|superficial|pigmented|infiltrating|infiltrative|micronodular|sclerosing|"
    "morphoeic|morpheaform|cutaneous|nos"
)


def _qualified(noun: str, kinds: str) -> str:
    return f"(({kinds}) )*({noun})( ({kinds}))*"


_NAMES = {
    Family("melanoma", "malignant"): _qualified("melanomas?|melanome?", _MELANOMA_KINDS)
    + "|mel|mm|mis|ssm|lmm|alm|lentigo maligna",
    Family("nevus", "benign"): _qualified("na?ev(us|i|o)|navus", _NEVUS_KINDS) + "|nv|nev|moles?",
    Family("basal cell carcinoma", "malignant"): _qualified(
        "basal cell carcinomas?|bcc|basalioma?", _CARCINOMA_KINDS
    ),
    Family("squamous cell carcinoma", "malignant"): _qualified(
        "squamous cell carcinomas?|c?scc", f"{_CARCINOMA_KINDS}|in situ"
    )
    + "|sccka|sccis|intraepi(dermal|thelial) carcinoma|keratoacanthoma|bowen( s|s)?( disease)?",
    # HAM10000's `akiec` also holds carcinomas in situ, so it is neither benign nor malignant.
    Family("actinic keratosis", "indeterminate"): (
        "(solar or actinic|actinic|solar) keratos[ie]s|ak|ack|akiec|"
        "actinic keratos[ie]s and intraepithelial carcinomae?"
    ),
    Family("benign keratosis", "benign"): (
        "(seborrho?eic|lichenoid|lichen planus like|(pigmented )?benign) keratos[ie]s|"
        "benign keratosis like lesions?|solar lentigo|bkl|sk|sek|seb k|lplk"
    ),
    Family("lentigo", "benign"): "lentigo( nos| simplex)?|ink spot lentigo",
    Family("dermatofibroma", "benign"): "dermatofibroma|df",
    Family("vascular lesion", "benign"): (
        "vascular( lesions?)?|vasc|(cherry )?(ha?em)?angioma|angiokeratoma|pyogenic granuloma"
    ),
    Family("scar", "benign"): "scar|keloid",
    Family("cyst", "benign"): "((epidermal|epidermoid) )?cyst",
    Family("benign soft tissue tumor", "benign"): (
        "acrochordon|skin tag|fibrous papule|angiofibroma or fibrous papule"
    ),
    Family("inflammation or infection", "benign"): "wart|verruca vulgaris|molluscum contagiosum",
    Family("melanotic macule", "benign"): "cafe au lait macule|melanotic macule|mucosal melanosis",
    Family("Merkel cell carcinoma", "malignant"): "mcc",
    Family("sarcoma", "malignant"): "dfsp|afx|angiosarcoma|kaposi s sarcoma",
    Family("atypical melanocytic proliferation", "indeterminate"): (
        "atypical (intraepithelial )?melanocytic (proliferation|neoplasm)|aimp|"
        "atypical spitz tumou?r|meltump|sampus"
    ),
    Family("benign, not specified", "benign"): "benign",
    Family("malignant, not specified", "malignant"): "malignant",
    Family("indeterminate, not specified", "indeterminate"): "indeterminate",
}
_PATTERNS = {family: re.compile(names) for family, names in _NAMES.items()}


def _words(diagnosis: str) -> str:
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", diagnosis.casefold()))
    return re.sub(r"[\s_,.()'’-]+", " ", letters).strip()


def _taxonomy() -> dict[str, Family]:
    """Every term below the top of the ISIC Archive's hierarchy, as of `isic-metadata` 6.1."""
    with Path(__file__).with_name("isic_diagnoses.csv").open(encoding="utf-8") as file:
        return {
            _words(row["diagnosis"]): Family(row["family"], cast(Nature, row["nature"]))
            for row in csv.DictReader(file)
        }


_TERMS = _taxonomy()
_USUAL = {*_NAMES, *_TERMS.values()}
_TERMS |= {_words(family.name): family for family in _USUAL}


@lru_cache(4096)
def usual_family(diagnosis: str) -> Family | None:
    """Return the family of a diagnosis that goes by one of its usual names, and else None."""
    words = _words(diagnosis)
    named = (family for family, names in _PATTERNS.items() if names.fullmatch(words))
    return _TERMS.get(words) or next(named, None)


def is_unspecified(family: Family) -> bool:
    """Whether the family tells a nature and no more."""
    return family.name.endswith(", not specified")


class Families:
    """A collection's mapping: the usual names, and the clinic's own word over them."""

    def __init__(self, diagnoses: Mapping[str, str], natures: Mapping[str, Nature]) -> None:
        """`diagnoses` has the family's name for each, and `natures` is by family."""
        self.own_diagnoses, self.own_natures = dict(diagnoses), dict(natures)
        every = [*_USUAL, *(Family(*own) for own in natures.items())]
        self.known = {folded(family.name): family for family in every}
        self._placed = {folded(label): folded(name) for label, name in diagnoses.items()}

    def of(self, diagnosis: str) -> Family:
        label = folded(diagnosis)
        name = self._placed.get(label, label)
        if name not in self.known and (usual := usual_family(diagnosis)):
            name = folded(usual.name)
        return self.known.get(name) or Family(diagnosis, None)

    def is_own(self, diagnosis: str) -> bool:
        return folded(diagnosis) in self._placed

    def dumps(self) -> str:
        return orjson.dumps({"diagnoses": self.own_diagnoses, "natures": self.own_natures}).decode()


@lru_cache(64)
def families_of(stored: str) -> Families:
    """Read what `Families.dumps` wrote."""
    own = orjson.loads(stored)
    return Families(own.get("diagnoses", {}), own.get("natures", {}))
