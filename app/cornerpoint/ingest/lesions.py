"""Whether the pictures under one lesion id can show one lesion."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from cornerpoint.errors import InvalidError
from cornerpoint.ingest.labels import TableLabels, spelling_key
from cornerpoint.ingest.remarks import Remarks

_LONGEST_FOLLOW_UP = 30
_SEXES = {
    "m": "male",
    "male": "male",
    "man": "male",
    "f": "female",
    "female": "female",
    "woman": "female",
}


def check_lesions(
    cases: Mapping[str, TableLabels], persons: Mapping[str, str], remarks: Remarks
) -> None:
    """Stop on a lesion id that is shared, since a search shows one picture of each lesion.

    `persons` are the names that a table gives in place of patient ids, by case.
    """
    lesions: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for case_id, labels in cases.items():
        if labels.lesion_id:
            lesions[labels.patient_id, labels.lesion_id].append(case_id)
    faults = []
    for (patient, lesion), ids in lesions.items():
        pictures = [cases[case_id] for case_id in ids]
        name = f"{lesion!r} of patient {patient!r}" if patient else repr(lesion)
        if not patient and len(_distinct(map(persons.get, ids))) > 1:
            faults.append(f"{name} belongs to several people ({', '.join(ids[:5])})")
        elif len(ids) > 1 and (contradiction := _contradiction(pictures)):
            faults.append(f"{name} has {contradiction} ({', '.join(ids[:5])})")
        elif len(_distinct(labels.diagnosis for labels in pictures)) > 1:
            remarks.note("Lesions whose pictures have different diagnoses", name)
    if faults:
        more = f", and {len(faults) - 3:,} more" if len(faults) > 3 else ""
        raise InvalidError(
            f"a lesion id cannot stand for one lesion: {'; '.join(faults[:3])}{more}. Mend the "
            "table, or name a column of patient ids with --patient-column. --lesion-column, "
            "repeated, joins columns into an id, and --lesion-column none imports without any"
        )


def _contradiction(pictures: list[TableLabels]) -> str | None:
    """A lesion's diagnosis may be revised at a later visit, and its site may be worded anew."""
    sexes, sites = (_distinct(one.metadata.get(key) for one in pictures) for key in ("sex", "site"))
    ages = [float(one.metadata["age"]) for one in pictures if "age" in one.metadata]
    diagnoses = _distinct(one.diagnosis for one in pictures)
    if {"male", "female"} <= {_SEXES.get(sex) for sex in sexes}:
        return "both sexes"
    if ages and max(ages) - min(ages) > _LONGEST_FOLLOW_UP:
        return f"the ages {min(ages):g} and {max(ages):g}"
    if len(sites) > 2 or (len(sites) > 1 and len(diagnoses) > 1):
        return f"the sites {', '.join(sites[:5])}"
    has_visits = len(set(ages)) > 1 or len(_distinct(one.taken for one in pictures)) > 1
    if not pictures[0].patient_id and len(diagnoses) > 1 + has_visits:
        return f"the diagnoses {', '.join(diagnoses[:5])}"
    return None


def _distinct(values: Iterable[object]) -> list[str]:
    return sorted({spelling_key(str(value)) for value in values if value} - {"unknown"})
