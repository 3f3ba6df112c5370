"""The one exception tree: the service answers with these, and the client raises them again."""

from collections.abc import Iterator
from contextlib import contextmanager


class CornerpointError(Exception):
    """A refusal. Its message names the cause and the place."""

    status = 500
    slug = "internal"
    title = "Internal error"

    @classmethod
    def problem_type(cls) -> str:
        """Return the stable `type` of this error's problem document."""
        return f"urn:cornerpoint:problem:{cls.slug}"


class UnauthorizedError(CornerpointError):
    status, slug, title = 401, "unauthorized", "Missing or unknown key"


class ForbiddenError(CornerpointError):
    status, slug, title = 403, "forbidden", "Not allowed"


class NotFoundError(CornerpointError):
    status, slug, title = 404, "not-found", "Not found"


class ReplacedError(NotFoundError):
    """What a request was working on has been deleted or replaced, so it starts anew."""


class StalledError(CornerpointError):
    status, slug, title = 408, "stalled", "The request stopped arriving"


class ConflictError(CornerpointError):
    status, slug, title = 409, "conflict", "Conflict"


class StaleError(ConflictError):
    slug, title = "stale", "Changed by somebody else"


class ExistsError(ConflictError):
    slug, title = "exists", "The case is stored already"


class TooLargeError(CornerpointError):
    status, slug, title = 413, "too-large", "Past a limit"


class NotAnImageError(CornerpointError):
    status, slug, title = 415, "not-an-image", "Not a readable image"


class InvalidError(CornerpointError, ValueError):
    status, slug, title = 422, "invalid", "Invalid input"


class NoLesionError(InvalidError):
    slug, title = "no-lesion", "No lesion was found"


class UnavailableError(CornerpointError):
    status, slug, title = 503, "unavailable", "Unavailable for now"


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any refusal raised inside."""
    try:
        yield
    except CornerpointError as error:
        raise type(error)(f"{place}: {error}") from None


def error_of_type(problem_type: str) -> type[CornerpointError]:
    kinds = [CornerpointError]
    for kind in kinds:
        if kind.problem_type() == problem_type:
            return kind
        kinds.extend(kind.__subclasses__())
    return CornerpointError
