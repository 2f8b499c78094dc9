import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from pytest import approx

from mrd._core.errors import UserError
from mrd.readers import image_sets, pictures, scales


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


RAMP = np.tile(np.linspace(0, 1, 256), (4, 1))
COLOURS = np.dstack([RAMP, RAMP[:, ::-1], RAMP / 2])


def save(path, values, **options):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".png":
        path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(values)))
    elif path.suffix == ".pgm":
        Image.fromarray(values).save(path)
    else:
        try:
            tifffile.imwrite(path, values, **options)
        except NotImplementedError:
            pytest.skip("an older imagecodecs reads packed bits, but writes none")


def levels(*folders, scale=None):
    groups = scales.on_one_scale([pictures.in_folder(one) for one in folders], scale)
    return [np.asarray(pictures.decode(one), float) for group in groups for one in group]


@pytest.mark.parametrize(
    ("suffix", "dtype", "low", "high", "shares", "options"),
    [
        (".png", "uint16", 0, 4095, RAMP, {}),
        (".png", "uint16", 0, 4095, COLOURS, {}),
        (".pgm", "uint16", 0, 4095, RAMP, {}),
        (".tif", "uint16", 0, 4095, RAMP, {"bitspersample": 12}),
        (".tif", "uint16", 100, 65535, COLOURS, {"compression": "lzw", "byteorder": ">"}),
        (".tif", "int16", -1024, 3071, RAMP, {}),
        (".tif", "uint32", 0, 2**32 - 1, RAMP, {"bigtiff": True}),
        (".tif", "float32", 0, 1, RAMP, {}),
        (".tif", "float64", -3e-9, 5e-9, COLOURS, {"photometric": "rgb"}),
    ],
)
def test_a_collection_has_one_scale(tmp_path, caplog, suffix, dtype, low, high, shares, options):
    for folder, part in (("a", 1), ("b", 0.5)):
        values = (low + part * shares * (high - low)).astype(dtype)
        save(tmp_path / folder / f"ramp{suffix}", values, **options)
    whole, half = levels(tmp_path / "a", tmp_path / "b")
    expected = np.broadcast_to(255 * np.atleast_3d(shares), whole.shape)
    assert whole == approx(expected, abs=1) and half == approx(expected / 2, abs=1)
    assert "WARNING" not in caplog.text


def test_what_a_tiff_says_of_its_layout(tmp_path):
    grey, colours = ((4095 * one).astype("uint16") for one in (RAMP, COLOURS))
    save(tmp_path / "1.tif", np.moveaxis(colours, 2, 0), photometric="rgb", planarconfig="separate")
    save(tmp_path / "2.tif", grey, photometric="miniswhite")
    save(tmp_path / "3.tif", grey, extratags=[(274, "H", 1, 6)])
    save(tmp_path / "4.png", np.dstack([grey, 0 * grey]))
    planes, inverted, turned, clear = levels(tmp_path)
    assert planes == approx(255 * COLOURS, abs=1) and (clear == 255).all()
    assert inverted[..., 0] == approx(255 - 255 * RAMP, abs=1)
    assert turned[..., 0] == approx(255 * RAMP.T, abs=1)


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".png", ".webp"])
def test_an_image_of_several_pages_is_refused(tmp_path, suffix):
    first, second = (Image.new("L", (8, 8), grey) for grey in (0, 200))
    first.save(tmp_path / f"a{suffix}", save_all=True, append_images=[second])
    with pytest.raises(UserError, match="has several pages or frames"):
        levels(tmp_path)


def test_a_hot_pixel_or_a_gap_does_not_set_the_scale(tmp_path):
    values = RAMP.copy()
    values[0, 5:9] = 1e4, -9999, np.nan, np.inf
    save(tmp_path / "a.tif", values)
    (image,) = levels(tmp_path)
    assert image[1, :, 0] == approx(255 * RAMP[1], abs=1)
    assert image[0, 5:9, 0].tolist() == [255, 0, 0, 255]


def test_blank_images_are_never_passed_over(tmp_path, caplog):
    save(tmp_path / "a/counts.png", (4095 * RAMP).astype("uint16"))
    save(tmp_path / "b/shares.tif", RAMP)
    with pytest.raises(UserError, match=r"1 of 1 images are blank.*shares.tif.*from 0 to 1\."):
        levels(tmp_path / "a", tmp_path / "b")
    save(tmp_path / "mask.png", RAMP.round().astype("uint8"))
    levels(tmp_path)
    assert "1 of 3 images are blank" in caplog.text and "mask.png" in caplog.text
    assert levels(tmp_path / "a", scale=[0, 1000])[0][0, 100, 0] == 255
    assert "are clipped" in caplog.text
    save(tmp_path / "c/zeros.tif", 0 * RAMP)
    with pytest.raises(UserError, match="their only value is 0"):
        levels(tmp_path / "c")


def test_what_cannot_be_read_is_named(tmp_path):
    with pytest.raises(UserError, match=r"dataset\.scale must be"):
        levels(tmp_path, scale=[5, 5])
    save(tmp_path / "a.tif", np.ones((8, 8, 5), "uint16"), planarconfig="contig")
    with pytest.raises(UserError, match=r"a\.tif is not a readable image \(it has 5 channels"):
        levels(tmp_path)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:20])
    with pytest.raises(UserError, match=r"a\.tif is not a readable image"):
        levels(tmp_path)


def test_the_cache_tells_scales_apart_and_the_record_names_them(tmp_path):
    for number in range(4):
        save(tmp_path / f"images/{number}.png", (4000 * RAMP + number).astype("uint16"))
    own, given = (
        image_sets.images(None, tmp_path / "cache", tmp_path / "images", 32, True, scale)
        for scale in (None, [0, 8000])
    )
    assert own.train.numpy().mean() == approx(2 * given.train.numpy().mean(), rel=0.01)
    assert own.materials == ("images read from 0 for black to 4003 for white",)
