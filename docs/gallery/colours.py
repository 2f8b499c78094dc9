"""Gives one photograph the colours of another."""

import matplotlib.pyplot as plt
import torch
from sklearn.datasets import load_sample_image
from torch import nn

import mrd

torch.manual_seed(0)
photo, palette = (
    torch.tensor(load_sample_image(name)) / 255 for name in ("china.jpg", "flower.jpg")
)
change = nn.Sequential(nn.Linear(3, 64), nn.ReLU(), nn.Linear(64, 3))
loss, optimiser = mrd.Loss(), torch.optim.Adam(change.parameters(), lr=0.01)


def some_pixels(image):
    pixels = image.reshape(-1, 3)
    return pixels[torch.randint(len(pixels), (256,))]


for _ in range(500):
    before = some_pixels(photo)
    after = before + change(before)
    # Many maps match the colours. The second term picks one that moves each of them little.
    cost = loss(after, some_pixels(palette)) + 0.1 * (after - before).square().mean()
    optimiser.zero_grad()
    cost.backward()
    optimiser.step()

recoloured = (photo + change(photo)).detach().clamp(0, 1)
images = {"The photograph": photo, "The colours": palette, "The result": recoloured}
figure, panels = plt.subplots(1, 3, figsize=(9, 2.4), layout="tight")
for panel, (title, image) in zip(panels, images.items(), strict=True):
    panel.imshow(image)
    panel.set(title=title, xticks=[], yticks=[])
figure.savefig("colours.png")
