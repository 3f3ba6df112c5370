"""What follows from a profile's votes: its counts, its sums and its weights."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.learning.pooling import moments, pooled_weights
from cornerpoint.learning.votes import Votes
from cornerpoint.storage.profiles import ProfileRecord, VoteRecord


def untaught(name: str, prior: FloatArray, scales: FloatArray) -> ProfileRecord:
    sums = np.zeros((len(prior), len(prior) + 1))
    return ProfileRecord(name, 0, 0, 0, prior / scales, prior, scales, sums)


def with_query(
    profile: ProfileRecord, features: FeatureSet, votes: Sequence[VoteRecord], sign: int = 1
) -> ProfileRecord:
    """Add the standing `votes` of one query to the sums, or with `sign` −1 take them out."""
    if not votes:
        return profile
    distances = np.array([vote.distances for vote in votes]) / profile.scales
    added = moments(distances, Votes.on(features, [vote.likeness for vote in votes]))
    return profile._replace(
        votes=profile.votes + sign * len(votes),
        queries=profile.queries + sign,
        sums=profile.sums + sign * added,
    )


def recounted(
    profile: ProfileRecord, features: FeatureSet, history: Sequence[VoteRecord]
) -> ProfileRecord:
    """Sum `history` from nothing, so that no vote outside it leaves even a rounding error."""
    by_query = defaultdict(list)
    for vote in history:
        if vote.replaced_in is None:
            by_query[vote.query].append(vote)
    counted = untaught(profile.name, profile.prior, profile.scales)
    for votes in by_query.values():
        counted = with_query(counted, features, votes)
    return counted._replace(steps=len({vote.step for vote in history}))


def refitted(profile: ProfileRecord) -> ProfileRecord:
    contrasts = profile.votes - profile.queries
    weights = pooled_weights(profile.sums, contrasts, profile.prior)
    return profile._replace(factors=weights / profile.scales)
