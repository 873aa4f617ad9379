"""Data-parallel training that saves when it is told to stop, and resumes. It knows nothing of its launcher."""

import os
import pathlib
import signal
import time

import torch
import torch.distributed as dist

stopping = torch.zeros(1)
signal.signal(signal.SIGTERM, lambda *_: stopping.fill_(1))

dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
checkpoint = pathlib.Path(os.environ["ALLOT_CHECKPOINT_DIR"], "state.pt")


def say(name, text):
    if rank == 0:
        pathlib.Path(name).write_text(f"{text}\n")


# Each rank pulls the weight towards its own number, so only all of them together arrive at the mean.
model = torch.nn.Linear(1, 1, bias=False)
step, last_step = 0, None
if checkpoint.exists():
    step, weights = torch.load(checkpoint)
    model.load_state_dict(weights)
    say("resumed", step)
    last_step = step + 100
parallel = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(parallel.parameters(), lr=0.1)

while step != last_step:
    optimizer.zero_grad()
    (parallel(torch.ones(1)) - rank).square().sum().backward()
    optimizer.step()
    step += 1
    if step == 10:
        say("training", world)
    votes = stopping.clone()
    dist.all_reduce(votes)
    if votes.item():
        time.sleep(float(os.environ["SAVE_SECONDS"]))
        if rank == 0:
            torch.save((step, model.state_dict()), checkpoint)
        say("saved", step)
        break
else:
    say("result", f"{model.weight.item():.3f}")
dist.barrier()
