_target_: mrd.datasets.generated_images.patches
_partial_: true
kind: two domains of images
