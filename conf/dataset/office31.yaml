_target_: mrd.datasets.photographs.office31
_partial_: true
kind: two domains of images
source: amazon # amazon, dslr or webcam
target: webcam
