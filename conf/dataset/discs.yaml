_target_: mrd.datasets.image_sets.generated
_partial_: true
kind: images to imitate
