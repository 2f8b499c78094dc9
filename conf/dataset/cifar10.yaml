_target_: mrd.datasets.cifar10.cifar10
_partial_: true
kind: images to imitate
