"""The generated data that `task.generated=true` reads in place of each kind of data set."""

# For each kind: the generated data set's name, and its readers by the setting that they replace.
STAND_INS = {
    "documents or point sets": (
        "planted",
        {"dataset": "mrd.datasets.planted.corpus", "vectors": "mrd.datasets.planted.vectors"},
    ),
    "images to imitate": ("discs", {"dataset": "mrd.datasets.discs.discs"}),
    "images with known factors": ("squares", {"dataset": "mrd.datasets.dsprites.squares"}),
    "two domains of images": ("patches", {"dataset": "mrd.datasets.patches.patches"}),
}
