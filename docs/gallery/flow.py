"""Moves a square of free points onto two half moons."""

import matplotlib.pyplot as plt
import torch
from sklearn.datasets import make_moons

import mrd

torch.manual_seed(0)
target = torch.tensor(make_moons(500, noise=0.05, random_state=0)[0]).float()
points = (torch.rand(500, 2) - 2).requires_grad_()
loss, optimiser = mrd.Loss(), torch.optim.Adam([points], lr=0.05)

snapshots = {}
for step in range(401):
    if step in (0, 30, 60, 400):
        snapshots[step] = points.detach().clone()
    optimiser.zero_grad()
    loss(points, target).backward()
    optimiser.step()

figure, panels = plt.subplots(1, 4, figsize=(11, 2.8), sharex=True, sharey=True, layout="tight")
for panel, (step, moved) in zip(panels, snapshots.items(), strict=True):
    panel.scatter(*target.T, s=6, color="lightgrey")
    panel.scatter(*moved.T, s=4)
    panel.set(title=f"Step {step}", xticks=[], yticks=[])
figure.savefig("flow.png")
