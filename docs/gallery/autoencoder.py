"""Holds an autoencoder's codes to a normal prior, so that its decoder can draw new digits."""

import matplotlib.pyplot as plt
import torch
from sklearn.datasets import load_digits
from torch import nn
from torchvision.utils import make_grid

import mrd

torch.manual_seed(0)
digits = load_digits()
images = torch.tensor(digits.data / 16).float()
encoder = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 2))
decoder = nn.Sequential(nn.Linear(2, 128), nn.ReLU(), nn.Linear(128, 64), nn.Sigmoid())
loss = mrd.Loss()
optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=0.005)

for _ in range(1500):
    batch = images[torch.randint(len(images), (128,))]
    codes = encoder(batch)
    error = nn.functional.mse_loss(decoder(codes), batch)
    optimiser.zero_grad()
    (error + 0.1 * loss(codes, torch.randn_like(codes))).backward()
    optimiser.step()

with torch.no_grad():
    codes, drawn = encoder(images), decoder(torch.randn(50, 2))
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), width_ratios=(1, 2), layout="tight")
left.scatter(*codes.T, c=digits.target, cmap="tab10", s=4)
left.set(title="The codes, coloured by digit", aspect="equal")
right.imshow(make_grid(drawn.reshape(-1, 1, 8, 8), nrow=10)[0], cmap="gray_r")
right.set(title="Digits drawn from the prior", xticks=[], yticks=[])
figure.savefig("autoencoder.png")
