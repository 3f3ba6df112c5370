"""Clinicians' profiles."""

from sqlalchemy import Connection

from cornerpoint.arrays import FloatArray
from cornerpoint.services.mirror import View


def profile_weights(view: View, name: str) -> FloatArray:
    """Return shape (features,). Until feedback has taught it, it has the collection's weights."""
    return view.standard.measure.weights


def forget_case(connection: Connection, collection_id: int, case_id: str) -> None:
    """Take out the votes of a case that is about to be deleted, or to get other vectors."""
