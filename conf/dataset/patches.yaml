_target_: mrd.datasets.domains.generated
_partial_: true
kind: two domains of images
