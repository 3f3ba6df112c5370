"""Train a preset's three networks on folders of photographs that `cornerpoint import` reads."""

import argparse
import os
import re
import shutil
import sys
from pathlib import Path

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import cv2
import torch

from cornerpoint.descriptor.hybrid import NAME_PATTERN
from cornerpoint.errors import CornerpointError, InvalidError
from cornerpoint.ingest.labeling import Labeling
from cornerpoint.ingest.plan import plan_import
from cornerpoint.ingest.tables import Columns
from training import backbone, diagrams, finder
from training.folder import complete_folder
from training.job import Job
from training.pictures import classes_of, read_pictures

NETWORKS = {"finder": finder, "backbone": backbone, "diagrams": diagrams}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path)
    add("--output", type=Path, required=True, help="A new folder, whose name the preset takes.")
    add("--leave-out", type=Path, help="A file of ids, one a line, to keep for scoring.")
    add("--effort", type=float, default=1.0, help="Train this many times as long as usual.")
    add("--only", choices=NETWORKS, help="Train one network, so that several can run at once.")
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
    return parser.parse_args()


def read_job(arguments, work):
    columns = Columns(arguments.id_column, arguments.diagnosis_column, unmarked=arguments.unmarked)
    labeling = Labeling(
        arguments.metadata, arguments.sheet, columns, arguments.folders_are_diagnoses
    )
    cases = []
    for folder in arguments.folders:
        plan = plan_import(folder, labeling, masks=arguments.masks, encoding=arguments.encoding)
        if plan.diagrams:
            raise InvalidError(f"{folder} holds diagrams, and training needs photographs")
        cases += plan.cases
    left_out = (
        arguments.leave_out.read_text("utf-8-sig").splitlines() if arguments.leave_out else ()
    )
    pictures = read_pictures(cases, set(map(str.strip, left_out)), work / "pictures")
    classes = classes_of(pictures)
    masks = sum(picture.has_mask for picture in pictures)
    print(f"Learning from {len(pictures):,} of {len(cases):,} pictures, {masks:,} with masks.")
    print(f"Diagnoses: {', '.join(classes.names)}.", flush=True)
    return Job(pictures, classes, arguments.effort, work)


def trained(name, job):
    torch.manual_seed(0)
    model = NETWORKS[name].build(job)

    def weights():
        NETWORKS[name].fit(model, job)
        return model.state_dict()

    model.load_state_dict(job.kept(name, weights))
    return model.eval()


def main():
    arguments = parse_arguments()
    output = arguments.output.resolve()
    if output.exists():
        raise InvalidError(f"{output} exists, and models are never written over")
    if not re.fullmatch(NAME_PATTERN, output.name):
        raise InvalidError("--output: a preset's name has up to 40 letters, digits, _ and -")
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    job = read_job(arguments, output.with_name(f"{output.name}.work"))
    if arguments.only:
        trained(arguments.only, job)
        return
    unfinished = job.work / "preset"
    unfinished.mkdir(exist_ok=True)
    for name, network in NETWORKS.items():
        network.write(trained(name, job), job, unfinished / f"{name}.onnx")
    complete_folder(unfinished, output.name, job.pictures)
    unfinished.rename(output)
    shutil.rmtree(job.work)  # It holds copies of the photographs.
    print(f"Wrote the preset {output.name!r}. Serve it with: cornerpoint serve --presets {output}")


if __name__ == "__main__":
    try:
        main()
    except (CornerpointError, OSError) as error:
        sys.exit(f"Error: {error}")
