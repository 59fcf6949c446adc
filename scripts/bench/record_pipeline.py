"""Records a 1F1B pipeline of four gloo ranks, one profile each, with shapes and memory.

usage: record_pipeline.py FOLDER STEPS
"""
import os
import sys
import tempfile

import torch
import torch.distributed as dist
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.profiler import ProfilerActivity, profile, schedule

RANKS = 4
MICROBATCHES = 8
WIDTH = 32


def train(rank: int, meeting: str, folder: str, steps: int) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=RANKS)
    layer = torch.nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    stage = PipelineStage(model, rank, RANKS, torch.device("cpu"))
    pipeline = Schedule1F1B(stage, MICROBATCHES, loss_fn=torch.nn.MSELoss())
    batch = torch.randn(2 * MICROBATCHES, 8, WIDTH)
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True, profile_memory=True,
                 schedule=schedule(wait=0, warmup=1, active=steps, repeat=1)) as profiler:
        for _ in range(1 + steps):
            optimizer.zero_grad()
            pipeline.step(*([batch] if rank == 0 else []),
                          target=batch if rank == RANKS - 1 else None)
            optimizer.step()
            profiler.step()
    profiler.export_chrome_trace(f"{folder}/rank-{rank}.json")
    dist.destroy_process_group()


def main() -> None:
    folder, steps = sys.argv[1], int(sys.argv[2])
    os.makedirs(folder, exist_ok=True)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as meeting:
        torch.multiprocessing.spawn(train, (f"{meeting}/ranks", folder, steps), RANKS)


if __name__ == "__main__":
    main()
