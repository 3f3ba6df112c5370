"""DINOv2-small as a peer of the default descriptor, alone and as an extra feature beside it."""

from benchmarks.fixtures.in_process import public_collection, unseen_samples
from benchmarks.measuring import table
from benchmarks.retrieval import dinov2
from benchmarks.retrieval.descriptor_quality import MEASURES, TITLES, score_rows

EXTRA = {"dinov2": {"size": 384, "metric": "cosine"}}


def _table(dataset: str) -> str:
    samples = unseen_samples(dataset)
    embeddings = dinov2.embeddings([sample.image for sample in samples])
    vectors = {one.id: {"dinov2": own} for one, own in zip(samples, embeddings, strict=True)}
    with public_collection(dataset, samples, vectors, preset="dermoscopy", extra=EXTRA) as both:
        searches = {
            "DINOv2-small alone": both.evaluate(weights={"dinov2": 1}),
            "`dermoscopy` with it as an `extra`": both.evaluate(),
            "The same after `fit`, cross-validated": both.fit()["fit"]["after"],
        }
    return table([TITLES[dataset], *MEASURES], score_rows(dataset, searches))


def run() -> str:
    return "\n\n".join(map(_table, TITLES))
