"""Train a preset's three networks on folders of photographs that `cornerpoint import` reads."""

import os
import re
import shutil
import sys

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import cv2
import torch

from cornerpoint.descriptor.hybrid import NAME_PATTERN
from cornerpoint.errors import CornerpointError, InvalidError
from training import backbone, diagrams, finder
from training.arguments import chosen_cases, parse_arguments
from training.folder import complete_folder
from training.job import Job
from training.pictures import classes_of, read_pictures

NETWORKS = {"finder": finder, "backbone": backbone, "diagrams": diagrams}


def read_job(arguments, work):
    pictures = read_pictures(chosen_cases(arguments), work / "pictures")
    classes = classes_of(pictures)
    masks = sum(picture.has_mask for picture in pictures)
    print(f"Learning from {len(pictures):,} pictures, {masks:,} with masks.")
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
