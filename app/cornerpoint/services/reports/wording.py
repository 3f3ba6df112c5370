"""A search's filters, votes and options, in a clinician's words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cornerpoint.learning.votes import ASPECTS, TOP_VOTE
from cornerpoint.schemas.feedback import Vote
from cornerpoint.schemas.reports import ReportQuery
from cornerpoint.schemas.search import Filter

# A report goes into one patient's record, so it says no more than this of anyone's metadata.
_SHOWN_METADATA = ("age", "sex", "site")
_LISTED = 30
_NAMES = {"ids": "case", "patient_id": "patient", "lesion_id": "lesion"}
_BOUNDS = {"gte": "at least", "gt": "above", "lte": "at most", "lt": "below"}
_DATE_BOUNDS = {"gte": "on or after", "gt": "after", "lte": "on or before", "lt": "before"}
_TRUTHS = {
    ("labeled", True): "has a diagnosis",
    ("labeled", False): "has no diagnosis",
    ("confirmed", True): "confirmed by histopathology",
    ("confirmed", False): "not confirmed by histopathology",
}


def filters(wanted: Filter | None) -> list[str]:
    """Return a phrase for each thing that a case had to meet."""
    return list(_conditions(wanted.model_dump(exclude_defaults=True))) if wanted else []


def _conditions(parts: Mapping[str, Any]) -> Iterator[str]:
    for name, part in parts.items():
        if name == "not":
            yield from (f"not ({' and '.join(_conditions(one)) or 'any case'})" for one in part)
        elif name == "metadata":
            yield from (f"{key} {_range(one, _BOUNDS)}" for key, one in part.items())
        elif name == "taken":
            yield f"taken {_range(part, _DATE_BOUNDS)}"
        elif name == "exclude_ids":
            yield f"case is not {_any_of(part)}"
        elif isinstance(part, bool):
            yield _TRUTHS[name, part]
        else:
            values = part if isinstance(part, list) else [part]
            yield f"{_NAMES.get(name, name)} is {_any_of(values)}"


def _range(condition: Mapping[str, Any], bounds: Mapping[str, str]) -> str:
    phrases = (
        f"is {_any_of(value)}" if key == "among" else f"{bounds[key]} {_plain(value)}"
        for key, value in condition.items()
    )
    return " and ".join(phrases) or "is recorded"


def _any_of(values: Sequence[object]) -> str:
    more = [f"{len(values) - _LISTED:,} more"] if len(values) > _LISTED else []
    return " or ".join([*map(_plain, values[:_LISTED]), *more]) or "one of an empty list"


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def vote(given: Vote) -> str:
    count = round(sum(given.likeness))
    if count in (0, TOP_VOTE):
        return "alike" if count else "not alike"
    if given.vote is not None:
        return f"alike in {count} of {TOP_VOTE} aspects"
    return f"alike in {' and '.join(aspect for aspect in ASPECTS if getattr(given, aspect))}"


def facts(metadata: Mapping[str, Any]) -> list[str]:
    return [
        _plain(value) if key != "age" and isinstance(value, str) else f"{key} {_plain(value)}"
        for key in _SHOWN_METADATA
        if isinstance(value := metadata.get(key), str | int | float) and value != ""
    ]


def options(query: ReportQuery) -> list[str]:
    """Return a phrase for each way in which the search was not the collection's usual one."""
    phrases = []
    if query.weights is not None:
        phrases.append(f"weights {_numbers(query.weights)}")
    elif query.profile:
        phrases.append(f"weights of the profile {query.profile}")
    if query.scales:
        phrases.append(f"scales {_numbers(query.scales)}")
    if query.color_metric:
        phrases.append(f"color metric {query.color_metric}")
    if query.rerank:
        phrases.append(f"{query.rerank.candidates:,} candidates ordered by bottleneck distance")
    if query.votes:
        phrases.append(f"refitted to the votes by {query.method.upper()}")
        if query.examples:
            phrases.append("ordered by likeness to the voted cases too")
    elif query.combine == "max":
        phrases.append("the greatest of the features' distances, not their sum")
    if not query.exact:
        phrases.append("an approximate answer was allowed")
    return phrases


def _numbers(by_feature: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {number:.3g}" for name, number in by_feature.items() if number)
