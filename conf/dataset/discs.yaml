_target_: mrd.datasets.generated_images.discs
_partial_: true
kind: images to imitate
