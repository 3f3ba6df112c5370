"""Brute force: the slow and obvious search that the index has to agree with."""

import json
import operator

import numpy as np

from cornerpoint.index.cases import CaseIndex
from cornerpoint.index.layout import Layout, Metric, Weighting
from cornerpoint.index.records import Labels, Selection

MIXED = Layout(
    (40, 10, 14, 1, 1, 7, 9, 5),
    (*[Metric.MODULUS] * 2, *[Metric.L1] * 4, Metric.L2, Metric.COSINE),
)


def plain_distances(layout, units, query, rows):
    query, rows = query.astype(float), rows.astype(float)
    distances = np.empty((len(rows), len(layout.sizes)))
    for feature, metric in enumerate(layout.metrics):
        columns = layout.columns(feature)
        a, b = query[columns], rows[:, columns]
        if metric == Metric.MODULUS:
            distances[:, feature] = np.hypot((a - b)[:, 0::2], (a - b)[:, 1::2]).sum(axis=1)
        elif metric == Metric.L1:
            distances[:, feature] = (np.abs(a - b) * units[columns]).sum(axis=1)
        elif metric == Metric.L2:
            distances[:, feature] = np.linalg.norm(a - b, axis=1)
        else:
            norms = np.linalg.norm(a) * np.linalg.norm(b, axis=1)
            cosines = (a * b).sum(axis=1) / np.where(norms > 0, norms, 1)
            distances[:, feature] = np.where(b.any(axis=1) | a.any(), 1 - cosines, 0).clip(0, 2)
    return distances


def meets(condition, value):
    if not isinstance(value, str | int | float):
        return False
    if condition.among is not None and not any(
        value == one and isinstance(value, bool) == isinstance(one, bool) for one in condition.among
    ):
        return False
    bounds = (condition.gte, condition.gt, condition.lte, condition.lt)
    compares = (operator.ge, operator.gt, operator.le, operator.lt)
    return all(
        bound is None or (not isinstance(value, str | bool) and compare(value, bound))
        for bound, compare in zip(bounds, compares, strict=True)
    )


def value_of(label, name):
    value = getattr(label, name)
    return int(value.replace("-", "")) if name == "taken" and value else value


def selects(selection, label):
    return (
        (selection.diagnoses is None or label.diagnosis in selection.diagnoses)
        and selection.labeled in (None, label.diagnosis is not None)
        and (selection.ids is None or label.id in selection.ids)
        and label.id not in selection.exclude_ids
        and label.lesion not in selection.exclude_lesions
        and label.patient_id not in selection.exclude_patients
        and not any(selects(other, label) for other in selection.unless)
        and all(meets(wanted, value_of(label, name)) for name, wanted in selection.labels.items())
        and all(
            meets(condition, json.loads(label.metadata).get(key))
            for key, condition in selection.metadata.items()
        )
    )


def plain_labels(count, prefix="c"):
    return [Labels(f"{prefix}{case}", None, None, "{}") for case in range(count)]


def lesion_like(random, count, layout=MIXED):
    """Rows with a few hidden causes, heavy tails, and columns of very different sizes."""
    shape = np.random.default_rng(layout.width)
    mixing, sizes = shape.normal(size=(4, layout.width)), 10 ** shape.uniform(-1, 0, layout.width)
    sizes *= (10 ** shape.uniform(-3, 3, len(layout.sizes)))[layout.column_features]
    noise = 0.3 * random.standard_t(3, (count, layout.width))
    return ((random.normal(size=(count, 4)) @ mixing + noise) * sizes).astype(np.float32)


def balanced(layout, rows, combine="sum"):
    units = np.ones(layout.width)
    scales = np.median(plain_distances(layout, units, rows[0], rows[1:200]), axis=0)
    return Weighting(1 / np.where(scales > 0, scales, 1), units, combine)


def random_weighting(random, usual):
    factors = usual.factors * random.exponential(size=len(usual.factors))
    factors[random.permutation(len(factors))[: random.integers(len(factors))]] = 0
    units = 10 ** random.uniform(-1, 1, len(usual.units))
    return Weighting(factors, units, str(random.choice(["sum", "max"])))


class Checked:
    """An index beside a dictionary of the same cases."""

    def __init__(self, layout=MIXED):
        self.layout, self.index, self.cases = layout, CaseIndex(layout), {}

    def apply(self, labels, rows, deleted=()):
        self.index.apply(labels, rows, deleted)
        for name in deleted:
            self.cases.pop(name, None)
        self.cases |= {label.id: (label, row) for label, row in zip(labels, rows, strict=True)}

    def group(self, weighting):
        self.index.tune(weighting)
        self.index.settle()

    def check(self, query, weighting, limit=10, selection=None):
        """Assert that a search gives what brute force gives, and return the ids."""
        selection = selection or Selection()
        cases = [self.cases[name] for name in sorted(self.cases)]
        cases = [case for case in cases if selects(selection, case[0])]
        rows = np.array([row for _, row in cases]).reshape(-1, self.layout.width)
        distances = plain_distances(self.layout, weighting.units, query, rows)
        totals = weighting.total(distances)
        kept, seen = [], set()
        for at in np.argsort(totals, kind="stable"):
            lesion = cases[at][0].patient_id, cases[at][0].lesion_id
            if lesion[1] is None or lesion not in seen or not selection.one_per_lesion:
                kept.append(at)
                seen.add(lesion)
        kept = kept[:limit]
        hits = self.index.search(query, weighting, limit, selection)
        assert hits.exact
        assert list(hits.labels) == [cases[at][0] for at in kept]
        assert hits.rows.tobytes() == rows[kept].tobytes()
        np.testing.assert_allclose(hits.distances, distances[kept], rtol=1e-9, atol=1e-14)
        np.testing.assert_allclose(hits.totals, totals[kept], rtol=1e-9, atol=1e-13)
        return [label.id for label in hits.labels]
