"""Records a PyTorch CPU profile, with shapes and memory, of at least the given size.

usage: record_pytorch.py OUTPUT MEGABYTES
"""
import os
import sys

import torch
from torch.profiler import ProfilerActivity, profile


def record(path: str, steps: int) -> None:
    layer = torch.nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4)
    optimizer = torch.optim.AdamW(model.parameters())
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True,
                 profile_memory=True) as profiler:
        for _ in range(steps):
            optimizer.zero_grad()
            model(torch.randn(4, 16, 32)).square().mean().backward()
            optimizer.step()
    profiler.export_chrome_trace(path)


def main() -> None:
    path, wanted = sys.argv[1], int(sys.argv[2]) * 10**6
    trial = 4
    record(path, trial)
    record(path, int(1.1 * trial * wanted / os.path.getsize(path)) + 1)


if __name__ == "__main__":
    main()
