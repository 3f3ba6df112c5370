"""Looking up a list of ids by an index, though Postgres keeps no statistics on them.

Without statistics it expects 200 ids to match every row, and reads the whole table. It expects few
rows in a range, so it is also given the range that the ids lie in.
"""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


def is_listed(column: ColumnElement[str]) -> ColumnElement[bool]:
    """Return the condition that `listing` gives the parameters of."""
    in_range = (column >= bindparam("first_id")) & (column <= bindparam("last_id"))
    return _Hinted(column.in_(bindparam("ids")), in_range)


def listing(collection_id: int, ids: Collection[str]) -> dict[str, Any]:
    first, last = min(ids, default=""), max(ids, default="")
    return {"collection": collection_id, "ids": list(ids), "first_id": first, "last_id": last}


class _Hinted(FunctionElement[bool]):
    """A condition, and a second that follows from it."""

    inherit_cache = True


@compiles(_Hinted)
def _compiled(element: _Hinted, compiler: SQLCompiler, **options: Any) -> str:
    count = 2 if compiler.dialect.name == "postgresql" else 1  # SQLite might scan the range.
    return " AND ".join(compiler.process(one, **options) for one in list(element.clauses)[:count])
