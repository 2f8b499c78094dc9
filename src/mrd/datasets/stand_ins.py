"""The generated data that `task.generated=true` reads in place of each kind of data set."""

# Each kind's readers: the data set's, and any that a task names among its own settings.
STAND_INS = {
    "documents or point sets": {
        "dataset": "mrd.datasets.planted.corpus",
        "vectors": "mrd.datasets.planted.vectors",
    },
    "images to imitate": {"dataset": "mrd.datasets.image_sets.generated"},
    "images with known factors": {"dataset": "mrd.datasets.dsprites.generated"},
    "two domains of images": {"dataset": "mrd.datasets.domains.generated"},
}
