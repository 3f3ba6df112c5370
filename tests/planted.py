"""Collections in which one feature tells the diagnosis and the others are noise."""

import numpy as np

FEATURES = ("noise_a", "noise_b", "noise_c", "telling")


def plant(client, name, count=120, diagnoses=("common", "common", "common", "mel", "rare"), gap=3):
    """Store `count` cases; every fourth is a second picture of the lesion before it."""
    random = np.random.default_rng(0)
    extra = {feature: {"size": 1, "metric": "l1"} for feature in FEATURES}
    client.create_collection(name, diagrams=[], extra=extra)
    cases = []
    for case in range(count):
        lesion = case - (case % 4 == 3)
        diagnosis = diagnoses[lesion % len(diagnoses)]
        values = random.normal(size=(len(FEATURES), 1))
        values[-1] += gap * diagnoses.index(diagnosis)
        vectors = dict(zip(FEATURES, values, strict=True))
        labels = {"diagnosis": diagnosis, "lesion_id": f"L{lesion}", "metadata": {"age": lesion}}
        cases.append({"id": f"case-{case:03}", "vectors": vectors, **labels})
    client.put_cases(name, cases)
    return cases


def mixture(count, seed, melanomas=0.2, prefix="case"):
    """Return cases of three overlapping families, and each one's true chance of melanoma."""
    random, rates = np.random.default_rng(seed), np.array([0.9 - melanomas, melanomas, 0.1])
    centers, labels = (
        np.array([[0, 0], [2, 0], [0, 2.5]]),
        (("nv", "Nevus"), ("mel", "MM"), ("bcc",)),
    )
    kinds = random.choice(3, count, p=rates)
    points = centers[kinds] + random.normal(size=(count, 2))
    odds = rates * np.exp(-((points[:, None] - centers) ** 2).sum(axis=2) / 2)
    cases = [
        {
            "id": f"{prefix}-{case:04}",
            "vectors": {"x": point[:1], "y": point[1:]},
            "diagnosis": labels[kind][case % len(labels[kind])],
            "metadata": {"excised": bool(kind or case % 4 == 0), "number": case},
        }
        for case, (kind, point) in enumerate(zip(kinds, points, strict=True))
    ]
    return cases, odds[:, 1] / odds.sum(axis=1)


def store_mixture(client, name, cases):
    client.create_collection(name, diagrams=[], extra={"x": {"size": 1}, "y": {"size": 1}})
    client.put_cases(name, cases)
    return cases
