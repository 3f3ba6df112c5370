"""Catching up with bulk writes in the background, so that the next search finds them grouped."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cornerpoint.errors import NotFoundError, UnavailableError

_GATHERING_SECONDS = 0.1


class Follower:
    def __init__(self, catch_up: Callable[[str], object]) -> None:
        self._catch_up = catch_up
        self._behind: set[str] = set()
        self._closed = threading.Event()
        self._worker = ThreadPoolExecutor(1, "following")

    def follow(self, name: str) -> None:
        """Have the collection `name` brought up to date soon. A search never relies on it."""
        if name not in self._behind:
            self._behind.add(name)
            self._worker.submit(self._follow, name)

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown()

    def _follow(self, name: str) -> None:
        if not self._closed.wait(_GATHERING_SECONDS):
            self._behind.discard(name)
            with suppress(NotFoundError, UnavailableError):
                self._catch_up(name)
