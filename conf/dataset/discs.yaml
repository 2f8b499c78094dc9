_target_: mrd.datasets.discs.discs
_partial_: true
kind: images to imitate
