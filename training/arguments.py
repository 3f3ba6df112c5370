"""The training command's options, and the pictures that they choose."""

import argparse
import os
from pathlib import Path

from cornerpoint.descriptor.hybrid import ModelHashes
from cornerpoint.errors import InvalidError
from cornerpoint.ingest.columns import Columns
from cornerpoint.ingest.diagram_files import Reading
from cornerpoint.ingest.labeling import Labeling
from cornerpoint.ingest.plan import plan_import

_DESCRIPTION = "Train a preset's three networks on folders that `cornerpoint import` reads."
_NETWORKS = list(ModelHashes.model_fields)


def parse_arguments(line=None):
    parser = argparse.ArgumentParser(prog="python -m training", description=_DESCRIPTION)
    add = parser.add_argument
    add("folders", nargs="+", type=Path)
    add("--output", type=Path, required=True, help="A new folder, whose name the preset takes.")
    add("--leave-out", type=Path, help="A file of ids, one a line, to keep for scoring.")
    add("--effort", type=float, default=1.0, help="Train this many times as long as usual.")
    add("--only", choices=_NETWORKS, help="Train one network, so that several can run at once.")
    add("--threads", type=int, default=os.cpu_count())
    reading = parser.add_argument_group("as for `cornerpoint import`").add_argument
    reading("--metadata", type=Path, action="append")
    reading("--sheet")
    reading("--id-column")
    reading("--diagnosis-column", action="append", default=[])
    reading("--unmarked")
    reading("--folders-are-diagnoses", action="store_true", default=None)
    reading("--masks", type=Path)
    reading("--encoding", default="utf-8")
    return parser.parse_args(line)


def chosen_cases(arguments):
    # Lesions, patients and dates play no part, so nothing about them may stop the run.
    columns = Columns(
        id=arguments.id_column,
        diagnosis=arguments.diagnosis_column,
        unmarked=arguments.unmarked,
        lesion=["none"],
        patient="none",
        date="none",
    )
    labeling = Labeling(
        arguments.metadata, arguments.sheet, columns, arguments.folders_are_diagnoses
    )
    reading, cases = Reading(encoding=arguments.encoding), []
    for folder in arguments.folders:
        plan = plan_import(folder, labeling, masks=arguments.masks, reading=reading)
        if plan.diagrams:
            raise InvalidError(f"{folder} holds diagrams, and training needs photographs")
        cases += plan.cases
    listed = arguments.leave_out.read_text("utf-8-sig") if arguments.leave_out else ""
    left_out = set(map(str.strip, listed.splitlines()))
    return [case for case in cases if case.source.id not in left_out]
