from dataclasses import dataclass

import mrd


@dataclass(frozen=True)
class MeanGap(mrd.Distance):
    """The distance between the sets' means, in the norm of the given order."""

    order: float = 2

    def measure(self, x, y):
        return (x.mean(1) - y.mean(1)).norm(self.order, dim=1)
