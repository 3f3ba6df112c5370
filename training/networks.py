"""What the three networks share: the pretrained encoder, the training loop and the export."""

import math
import time
import warnings

import numpy as np
import onnx
import timm
import torch
from onnx import helper, numpy_helper
from torch import nn

BATCH = 32
WARM_UP = 0.04
AVERAGED = 0.06
"""The weights that are kept are a moving average over about this share of the steps."""


class Encoder(nn.Module):
    """A ConvNeXt (Liu et al. 2022), from bytes (n, h, w, 3) to the maps of its four stages."""

    def __init__(self, name, drop_path):
        super().__init__()
        source = timm.create_model(name, pretrained=True, num_classes=0)
        # A processor trains linear layers far faster than the 1×1 convolutions that they equal.
        model = timm.create_model(name, num_classes=0, conv_mlp=False, drop_path_rate=drop_path)
        shapes = {key: value.shape for key, value in model.state_dict().items()}
        model.load_state_dict({k: v.reshape(shapes[k]) for k, v in source.state_dict().items()})
        self.stem, self.stages = model.stem, model.stages
        self.widths = [stage["num_chs"] for stage in model.feature_info]
        for key in ("mean", "std"):
            self.register_buffer(key, 255 * torch.tensor(source.pretrained_cfg[key]))
        # These would take over half of the time, and what they learned holds for skin too.
        for key, parameter in self.named_parameters():
            parameter.requires_grad = not (key.startswith(("stem", "stages.0")) or "conv_dw" in key)

    def forward(self, pixels):
        maps = [self.stem(((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]


def diagnosis_loss(logits, allowed, smoothing=0.1):
    """Cross-entropy where each row of `allowed` marks the classes that its picture may be."""
    logs = logits.float().log_softmax(dim=1)
    right = logs.masked_fill(~allowed, -math.inf).logsumexp(dim=1)
    return -((1 - smoothing) * right + smoothing * logs.mean(dim=1)).mean()


def train(name, model, steps, rate_of, loss_at):
    """Minimize `loss_at(share of the steps done)`. `rate_of` takes a parameter's name."""
    groups = [
        {"params": [value], "lr": rate_of(key), "weight_decay": 0.05 * (value.ndim > 1)}
        for key, value in model.named_parameters()
        if value.requires_grad
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / (WARM_UP * steps), math.cos(math.pi / 2 * step / steps) ** 2),
    )
    average = torch.optim.swa_utils.get_ema_multi_avg_fn(max(0, 1 - 8 / (AVERAGED * steps)))
    averaged = torch.optim.swa_utils.AveragedModel(model, multi_avg_fn=average, use_buffers=True)
    losses, start = [], time.monotonic()
    model.train()
    for step in range(steps):
        # Without bfloat16 instructions, a processor would emulate them slowly.
        with torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False)):
            loss = loss_at(step / steps)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if (steps - 1 - step) % 8 == 0:
            averaged.update_parameters(model)
        if (step + 1) % max(1, steps // 50) == 0:
            minutes = (time.monotonic() - start) / 60
            progress = f"{(step + 1) / steps:.0%} after {minutes:.1f} min"
            print(f"{name}: {progress}, loss {np.mean(losses):.3f}", flush=True)
            losses.clear()
    model.load_state_dict(averaged.module.state_dict())
    model.eval()


def principal_axes(features, size, whitening=0.0):
    """Return the linear layer that centers `features`, (n, width), and keeps `size` components.

    Each is divided by its variance to the power `whitening`.
    """
    mean = features.mean(dim=0)
    variances, axes = (part[..., -size:] for part in torch.linalg.eigh(torch.cov(features.T)))
    axes = (axes * variances.clamp(min=1e-6) ** -whitening).flip(1).T
    layer = nn.Linear(len(mean), size)
    layer.load_state_dict({"weight": axes, "bias": -axes @ mean})
    return layer


def export(model, example, outputs, path):
    """Write ONNX with the large weights in 16 bits. They are widened again when it is loaded."""
    unfinished = path.with_suffix(".part")
    warnings.filterwarnings("ignore", "Constant folding")
    torch.onnx.export(
        model.eval(),
        (example,),
        unfinished,
        input_names=["input"],
        output_names=outputs,
        opset_version=17,
        dynamo=False,
    )
    network = onnx.load(unfinished)
    for tensor in network.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 2048:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            network.graph.node.insert(0, widen)
    onnx.save(network, unfinished)
    unfinished.replace(path)
