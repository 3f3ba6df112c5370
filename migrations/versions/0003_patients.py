"""Patients, dates and families; erasure that leaves only hashes; the record of access."""

import hashlib
import secrets
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ON_CASES = ("put cases", "put picture", "correct case", "correct mask", "delete case")
# By table, with their types. Postgres would copy samples of their values into `pg_statistic`.
NAMES, TEXTS, BYTES = 'text COLLATE "C"', "text", "bytea"
PATIENT_DATA = {
    "cases": {
        NAMES: "id diagnosis_key lesion_id patient_id",
        TEXTS: "diagnosis metadata picture taken",
        BYTES: "vector",
        "integer": "lot",
    },
    "diagrams": {NAMES: "case_id", TEXTS: "sizes", BYTES: "points"},
    "pictures": {NAMES: "case_id", BYTES: "thumbnail mask image"},
    "votes": {NAMES: "case_id query query_case_id", BYTES: "distances"},
    "changes": {"json": "subjects"},
    "accesses": {TEXTS: "hashes"},
}


def upgrade() -> None:
    op.add_column("cases", sa.Column("patient_id", NAME))
    op.add_column("cases", sa.Column("taken", sa.Text))
    op.add_column("cases", sa.Column("confirmed", sa.Boolean))
    op.create_index("cases_by_patient", "cases", ["collection_id", "patient_id", "id"])
    op.add_column(
        "collections", sa.Column("families", sa.Text, nullable=False, server_default="{}")
    )
    op.add_column("keys", sa.Column("profile", sa.Text))
    op.create_table(
        "accesses",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("time", NAME, nullable=False),
        sa.Column("key", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("collection", NAME, nullable=False),
        sa.Column("hashes", sa.Text),
        sa.Index("accesses_by_time", "time"),
    )
    hash_what_was_deleted()
    op.drop_table("tombstones")
    owner = sa.ForeignKey("collections.id", ondelete="CASCADE")
    op.create_table(
        "deletions",
        sa.Column("collection_id", sa.Integer, owner, primary_key=True),
        sa.Column("bucket", sa.Integer, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        keep_out_of_statistics()


def keep_out_of_statistics() -> None:
    """Giving a column its type again deletes the statistics that it has, and rewrites nothing."""
    for table, by_type in PATIENT_DATA.items():
        steps = (
            f"ALTER {column} TYPE {kind}, ALTER {column} SET STATISTICS 0"
            for kind, columns in by_type.items()
            for column in columns.split()
        )
        op.execute(f"ALTER TABLE {table} {', '.join(steps)}")


def hash_what_was_deleted() -> None:
    """Cases that were deleted earlier count as erased, and leave the record of changes."""
    connection, secret = op.get_bind(), secrets.token_hex(32)
    hashing = op.create_table("hashing", sa.Column("secret", sa.Text, primary_key=True))
    op.bulk_insert(hashing, [{"secret": secret}])
    erased = op.create_table(
        "erased",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("collection", NAME),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("hash", NAME, nullable=False),
        sa.Index("erased_by_hash", "hash"),
        sqlite_autoincrement=True,
    )

    def hashed(case_id: str) -> str:
        text = f"case\0{case_id}".encode()
        return hashlib.blake2s(text, key=bytes.fromhex(secret), digest_size=10).hexdigest()

    def ids_by_collection(table: str, column: str) -> dict[str, set[str]]:
        found = defaultdict(set)
        for name, case_id in connection.exec_driver_sql(
            f"SELECT c.name, t.{column} FROM {table} t "
            "JOIN collections c ON c.id = t.collection_id WHERE c.name IS NOT NULL"
        ):
            found[name].add(case_id)
        return found

    for name, ids in ids_by_collection("tombstones", "case_id").items():
        op.bulk_insert(
            erased, [{"collection": name, "secret": secret, "hash": hashed(i)} for i in ids]
        )

    living = ids_by_collection("cases", "id")
    columns = map(sa.column, ("number", "action", "collection"))
    changes = sa.table("changes", *columns, sa.column("subjects", sa.JSON))
    rows = connection.execute(sa.select(changes).where(changes.c.action.in_(ON_CASES))).all()
    for number, _, name, subjects in rows:
        kept = [id if id in living[name] else f"erased:{hashed(id)}" for id in subjects]
        if kept != subjects:
            connection.execute(
                changes.update().where(changes.c.number == number).values(subjects=kept)
            )
