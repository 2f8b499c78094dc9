_target_: mrd.readers.image_sets.images
_partial_: true
kind: images to imitate
path: ??? # a folder of images at any depth; those in its test/ are the test set
size: 32 # or 64
greyscale: false
scale: null # [black, white] for images of more than eight bits; null: from their values
