"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def of_collection() -> sa.Column[int]:
    owner = sa.ForeignKey("collections.id", ondelete="CASCADE")
    return sa.Column("collection_id", sa.Integer, owner, primary_key=True)


def of_case(column: str = "case_id") -> sa.ForeignKeyConstraint:
    target = ["cases.collection_id", "cases.id"]
    return sa.ForeignKeyConstraint(["collection_id", column], target, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", NAME, unique=True),
        sa.Column("descriptor", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("case_count", sa.BigInteger, nullable=False),
        sa.Column("calibration", sa.Text, nullable=False),
        sa.Column("generation", sa.BigInteger, nullable=False),
        sa.Column("changes_left", sa.BigInteger, nullable=False),
        sa.Column("fits", sa.JSON, nullable=False),
        sa.Column("staged", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cases",
        of_collection(),
        sa.Column("id", NAME, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("lot", sa.Integer, nullable=False),
        sa.Column("diagnosis", sa.Text),
        sa.Column("diagnosis_key", NAME),
        sa.Column("lesion_id", NAME),
        sa.Column("metadata", sa.Text, nullable=False),
        sa.Column("corrected", sa.Boolean, nullable=False),
        sa.Column("has_diagrams", sa.Boolean, nullable=False),
        sa.Column("picture", sa.Text),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.Index("cases_by_revision", "collection_id", "revision"),
        sa.Index("cases_by_lot", "collection_id", "lot", "id"),
        sa.Index("cases_by_diagnosis", "collection_id", "diagnosis_key", "id"),
        sa.Index("cases_by_lesion", "collection_id", "lesion_id", "id"),
    )
    op.create_table(
        "diagrams",
        sa.Column("collection_id", sa.Integer, primary_key=True),
        sa.Column("case_id", NAME, primary_key=True),
        sa.Column("sizes", sa.Text, nullable=False),
        sa.Column("points", sa.LargeBinary, nullable=False),
        of_case(),
    )
    op.create_table(
        "pictures",
        sa.Column("collection_id", sa.Integer, primary_key=True),
        sa.Column("case_id", NAME, primary_key=True),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("thumbnail", sa.LargeBinary, nullable=False),
        sa.Column("mask", sa.LargeBinary, nullable=False),
        sa.Column("image", sa.LargeBinary, nullable=False),
        of_case(),
    )
    op.create_table(
        "tombstones",
        of_collection(),
        sa.Column("case_id", NAME, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Index("tombstones_by_revision", "collection_id", "revision"),
    )
    op.create_table(
        "statistics",
        of_collection(),
        sa.Column("name", NAME, primary_key=True),
        sa.Column("generation", sa.BigInteger, nullable=False),
        sa.Column("numbers", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "profiles",
        of_collection(),
        sa.Column("name", NAME, primary_key=True),
        sa.Column("votes", sa.BigInteger, nullable=False),
        sa.Column("queries", sa.BigInteger, nullable=False),
        sa.Column("steps", sa.BigInteger, nullable=False),
        sa.Column("factors", sa.LargeBinary, nullable=False),
        sa.Column("prior", sa.LargeBinary, nullable=False),
        sa.Column("scales", sa.LargeBinary, nullable=False),
        sa.Column("sums", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "votes",
        sa.Column("collection_id", sa.Integer, primary_key=True),
        sa.Column("profile", NAME, primary_key=True),
        sa.Column("step", sa.BigInteger, primary_key=True),
        sa.Column("case_id", NAME, primary_key=True),
        sa.Column("query", NAME, nullable=False),
        sa.Column("query_case_id", NAME),
        sa.Column("replaced_in", sa.BigInteger),
        sa.Column("likeness", sa.JSON, nullable=False),
        sa.Column("distances", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id", "profile"],
            ["profiles.collection_id", "profiles.name"],
            ondelete="CASCADE",
        ),
        of_case(),
        of_case("query_case_id"),
        sa.Index("votes_by_query", "collection_id", "profile", "query", "replaced_in"),
        sa.Index("votes_by_case", "collection_id", "case_id"),
        sa.Index("votes_by_query_case", "collection_id", "query_case_id"),
    )
    op.create_table(
        "keys",
        sa.Column("name", NAME, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("collections", sa.JSON),
        sa.Column("created", sa.Text, nullable=False),
        sa.Column("revoked", sa.Text),
    )
    op.create_table(
        "changes",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("key", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("collection", NAME),
        sa.Column("subjects", sa.JSON, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Floats and pictures do not compress, and trying costs more than the rest of a write.
        op.execute("ALTER TABLE cases ALTER vector SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE cases SET (toast_tuple_target = 8160)")
        op.execute("ALTER TABLE diagrams ALTER points SET STORAGE EXTERNAL")
        for column in ("thumbnail", "mask", "image"):
            op.execute(f"ALTER TABLE pictures ALTER {column} SET STORAGE EXTERNAL")
