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
