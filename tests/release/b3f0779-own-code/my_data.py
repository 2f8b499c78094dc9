from types import SimpleNamespace

import numpy as np


def ring(data, path):
    points = np.loadtxt(path)
    return SimpleNamespace(draw=lambda count, random: random.choice(points, count), reach=0.5)
