_target_: mrd.datasets.patches.patches
_partial_: true
kind: two domains of images
