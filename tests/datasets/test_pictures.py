import pytest
from PIL import Image
from pytest import approx

from mrd.datasets import pictures


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("L", 90, ".JPG", (90, 90, 90)),
        ("I;16", 90 * 257, ".png", (90, 90, 90)),
        ("RGBA", (200, 0, 0, 0), ".PNG", (255, 255, 255)),
        ("RGBA", (200, 0, 0, 255), ".webp", (200, 0, 0)),
        ("LA", (90, 255), ".png", (90, 90, 90)),
        ("CMYK", (255, 0, 0, 0), ".jpeg", (0, 255, 255)),
        ("1", 1, ".bmp", (255, 255, 255)),
    ],
)
def test_images_as_people_save_them(tmp_path, mode, colour, suffix, expected):
    Image.new(mode, (9, 5), colour).save(tmp_path / f"image{suffix}")
    loaded = pictures.load(pictures.in_folder(tmp_path), 4)
    assert loaded.shape == (1, 3, 4, 4)
    assert loaded[0, :, 2, 2].tolist() == approx(expected, abs=3)
