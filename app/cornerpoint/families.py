"""The usual names of diagnoses, grouped into families after the ISIC Archive's taxonomy."""

import re
import unicodedata
from typing import Literal, NamedTuple

Nature = Literal["benign", "malignant", "indeterminate"]


class Family(NamedTuple):
    name: str
    nature: Nature


# Whole labels only: "melanoma?" and "nevus or melanoma" must match nothing.
_NEVUS_KINDS = (
    "melanocytic|common|atypical|dysplastic|clark|compound|junctional|dermal|intradermal|blue|"
    "congenital|acral|spitz|reed|halo|combined|recurrent|lentiginous|benign|nos"
)
_MELANOMA_KINDS = (
    "malignant|invasive|in situ|nodular|superficial spreading|acral|lentiginous|lentigo maligna|"
    "amelanotic|desmoplastic|nevoid|metastasis|metastatic|cutaneous|nos"
)
_CARCINOMA_KINDS = "invasive|nodular|superficial|pigmented|infiltrating|micronodular|sclerosing|nos"


def _qualified(noun: str, kinds: str) -> str:
    return f"(({kinds}) )*({noun})( ({kinds}))*"


_NAMES = {
    Family("melanoma", "malignant"): _qualified("melanomas?|melanom", _MELANOMA_KINDS)
    + "|mel|mm|mis|ssm|lmm|alm|lentigo maligna|malignant melanocytic proliferations melanoma",
    Family("nevus", "benign"): _qualified("na?ev(us|i|o)|navus", _NEVUS_KINDS) + "|nv|nev|moles?",
    Family("basal cell carcinoma", "malignant"): _qualified(
        "basal cell carcinoma|bcc|basalioma?", _CARCINOMA_KINDS
    ),
    Family("squamous cell carcinoma", "malignant"): _qualified(
        "squamous cell carcinoma|scc", f"{_CARCINOMA_KINDS}|in situ"
    )
    + "|sccka|keratoacanthoma|bowen( s|s)?( disease)?",
    # HAM10000's `akiec` also holds carcinomas in situ, so it is neither benign nor malignant.
    Family("actinic keratosis", "indeterminate"): (
        "(solar or actinic|actinic|solar) keratos[ie]s|ak|ack|akiec"
    ),
    Family("benign keratosis", "benign"): (
        "(seborrho?eic|lichenoid|lichen planus like|(pigmented )?benign) keratos[ie]s|"
        "benign keratosis like lesions?|solar lentigo|bkl|sk|sek|lplk"
    ),
    Family("lentigo", "benign"): "lentigo( nos| simplex)?|ink spot lentigo",
    Family("dermatofibroma", "benign"): "dermatofibroma|df",
    Family("vascular lesion", "benign"): (
        "vascular( lesions?)?|vasc|(cherry )?(ha?em)?angioma|angiokeratoma|pyogenic granuloma"
    ),
    Family("scar", "benign"): "scar",
    Family("atypical melanocytic proliferation", "indeterminate"): (
        "atypical (intraepithelial )?melanocytic (proliferation|neoplasm)|aimp|"
        "atypical spitz tumou?r"
    ),
    Family("benign, not specified", "benign"): "benign",
    Family("malignant, not specified", "malignant"): "malignant",
    Family("indeterminate, not specified", "indeterminate"): "indeterminate",
}
_PATTERNS = {family: re.compile(names) for family, names in _NAMES.items()}


def usual_family(diagnosis: str) -> Family | None:
    """Return the family of a diagnosis that goes by one of its usual names, and else None."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", diagnosis.casefold()))
    words = re.sub(r"[\s_,.()'’-]+", " ", letters).strip()
    return next((family for family, names in _PATTERNS.items() if names.fullmatch(words)), None)


def is_unspecified(family: Family) -> bool:
    """Whether the family tells a nature and no more."""
    return family.name.endswith(", not specified")
