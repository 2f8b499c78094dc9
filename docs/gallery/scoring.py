"""Scores ever better generators of digits against held-out real ones."""

import matplotlib.pyplot as plt
import torch
from sklearn.datasets import load_digits
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import train_test_split

import mrd

torch.manual_seed(0)
training, held_out = train_test_split(load_digits().data, test_size=0.5, random_state=0)

samples = {}
for count in (1, 3, 10, 30):
    generator = GaussianMixture(count, covariance_type="diag", random_state=0).fit(training)
    samples[f"A mixture of {count}"] = generator.sample(len(training))[0]
samples["Real digits"] = training

scores, errors = [], []
for generated in samples.values():
    metric = mrd.Metric(standard_error=True)
    metric.update(torch.tensor(held_out), real=True)
    metric.update(torch.tensor(generated), real=False)
    score, error = metric.compute()
    scores.append(score.item())
    errors.append(error.item())

figure, panel = plt.subplots(figsize=(7, 2.6), layout="tight")
panel.barh(list(samples), scores, xerr=errors)
panel.set(xlabel="mrd.Metric, with its standard error (lower is better)")
panel.invert_yaxis()
figure.savefig("scoring.png")
