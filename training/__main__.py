"""Train the network of `cornerpoint.imaging.network`, and write its weights into the package."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks import datasets
from cornerpoint.imaging import network
from training.examples import example, load

WIDTHS = (16, 32, 48, 56)
BATCH = 16


def layer(inputs, outputs, size=3, stride=1):
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=int(size > 1), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.02), nn.ReLU(inplace=True))


class UNet(nn.ModuleDict):
    """Layer for layer what `network.lesion_logits` computes."""

    def __init__(self):
        super().__init__()
        self["stem"] = layer(6, WIDTHS[0], 5, network.STRIDE)
        self["stem_mix"] = layer(WIDTHS[0], WIDTHS[0])
        for level in range(network.LEVELS):
            fine, coarse = WIDTHS[level : level + 2]
            self[f"down{level}"] = layer(fine, coarse, stride=2)
            self[f"mix{level}"] = layer(coarse, coarse)
            self[f"narrow{level}"] = layer(coarse, fine, 1)
            self[f"up{level}"] = layer(fine, fine)
        self["context"] = layer(WIDTHS[-1], WIDTHS[-1], 1)
        self["head"] = nn.Conv2d(WIDTHS[0], network.STRIDE**2, 1)

    def forward(self, inputs):
        maps = self["stem_mix"](self["stem"](inputs))
        skipped = []
        for level in range(network.LEVELS):
            skipped.append(maps)
            maps = self[f"mix{level}"](self[f"down{level}"](maps))
        maps = maps + self["context"](maps.mean((2, 3), keepdim=True))
        for level in reversed(range(network.LEVELS)):
            narrowed = self[f"narrow{level}"](maps)
            doubled = functional.interpolate(narrowed, scale_factor=2, mode="bilinear")
            maps = self[f"up{level}"](skipped[level] + doubled)
        return functional.pixel_shuffle(self["head"](maps), network.STRIDE)[:, 0]


def export(model, path):
    arrays = {}
    for name, part in model.eval().items():
        plain = part if name == "head" else nn.utils.fuse_conv_bn_eval(part[0], part[1])
        arrays[name] = plain.weight.detach().permute(2, 3, 1, 0).half().numpy()
        arrays[f"{name}_bias"] = plain.bias.detach().numpy()
    np.savez_compressed(path, **arrays)
    model.train()


def loss(logits, masks):
    """Cross-entropy keeps the odds honest, and Dice gives small lesions their due."""
    found = logits.sigmoid()
    dice = (2 * (found * masks).sum((1, 2)) + 10) / ((found + masks).sum((1, 2)) + 10)
    return functional.binary_cross_entropy_with_logits(logits, masks) + 1 - dice.mean()


def main():
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--steps", type=int, default=36_000)
    parser.add_argument("--output", default=Path(network.__file__).with_suffix(".npz"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)

    samples = [one for one in datasets.ham10000() + datasets.ph2() if not one.held_out]
    sources = [load(sample) for sample in samples]
    counts = Counter(sample.diagnosis for sample in samples)
    chances = np.array([counts[sample.diagnosis] ** -0.3 for sample in samples])

    model = UNet().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, arguments.steps, pct_start=0.05)
    losses = []
    for step in range(1, arguments.steps + 1):
        chosen = rng.choice(len(sources), BATCH, p=chances / chances.sum())
        squares, masks = zip(*(example(rng, *sources[index]) for index in chosen), strict=True)
        inputs = torch.from_numpy(np.stack([network.network_input(one) for one in squares]))
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(inputs.permute(0, 3, 1, 2))
        error = loss(logits.float(), torch.from_numpy(np.stack(masks)))
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
        schedule.step()
        losses.append(error.item())
        if step % 500 == 0 or step == arguments.steps:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}", flush=True)
            export(model, arguments.output)


if __name__ == "__main__":
    main()
