"""Classifies point clouds of uneven sizes in a scikit-learn pipeline."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import mrd

random = np.random.default_rng(0)


def cloud(kind):
    """All three kinds have the same mean and covariance, so those cannot tell them apart."""
    size = random.integers(30, 100)
    angles, radii = random.uniform(0, 2 * np.pi, size), np.sqrt(random.uniform(0, 2, size))
    if kind == "ring":
        radii = np.ones(size)
    if kind == "cross":
        angles = random.integers(4, size=size) * np.pi / 2
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    return points + random.normal(0, 0.1, (size, 2))


kinds = ["ring", "disc", "cross"] * 40
clouds = [cloud(kind) for kind in kinds]
model = make_pipeline(mrd.SetDistances(), KNeighborsClassifier(metric="precomputed"))
predicted = model.fit(clouds[:60], kinds[:60]).predict(clouds[60:])
accuracy = np.mean(predicted == kinds[60:])

figure, panels = plt.subplots(1, 6, figsize=(10, 2.3), sharex=True, sharey=True, layout="tight")
for panel, points, label in zip(panels, clouds[60:], predicted, strict=False):
    panel.scatter(*points.T, s=6)
    panel.set(title=label, xticks=[], yticks=[], aspect="equal")
figure.suptitle(f"Predictions for new clouds, of which {accuracy:.0%} are right")
figure.savefig("classifying.png")
