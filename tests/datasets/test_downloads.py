import hashlib
import io
import os
import shutil
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from archives import write_data_folder
from hydra import compose, initialize_config_module
from hydra.utils import instantiate
from omegaconf import OmegaConf
from PIL import Image

from mrd._core.errors import UserError
from mrd.benchmarks.two_sample import cases
from mrd.datasets import needs, photographs, short_texts
from mrd.datasets.sources import SOURCES, Source

CHECKSUM = hashlib.sha256(b"content").hexdigest()


def source_at(*urls, checksum=CHECKSUM):
    return Source({"text/a.zip": {"urls": urls, "checksum": checksum}})


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


@pytest.fixture
def serve(server, monkeypatch):
    """Points a source's addresses at the local server, which has the given files."""
    folder, address = server

    def serve(name, files):
        places = {}
        for place, download in SOURCES[name].places.items():
            file = Path(place).name
            places[place] = download and {"urls": [f"{address}/{file}"]}
            if file in files:
                (folder / file).write_bytes(files[file])
                if "checksum" in download:
                    places[place]["checksum"] = hashlib.sha256(files[file]).hexdigest()
        monkeypatch.setitem(SOURCES, name, SOURCES[name]._replace(places=places))

    return serve


def test_a_download_is_checked_shown_and_kept(server, tmp_path, capsys, group_umask):
    folder, address = server
    (folder / "a.zip").write_bytes(b"content")
    source = source_at(f"{address}/a.zip")
    assert source.fetch(tmp_path / "data").read_bytes() == b"content"
    assert "100%" in capsys.readouterr().err
    assert (tmp_path / "data/text/a.zip").stat().st_mode & 0o777 == 0o640
    (folder / "a.zip").unlink()
    assert source.fetch(tmp_path / "data").read_bytes() == b"content"


@pytest.mark.parametrize(
    ("name", "checksum", "cause"),
    [
        ("page.zip", CHECKSUM, "checksum is wrong"),
        ("page.zip", None, "no archive"),
        ("absent.zip", CHECKSUM, "404"),
    ],
)
def test_a_failed_download_leaves_nothing_and_gives_the_remedy(
    server, tmp_path, name, checksum, cause
):
    folder, address = server
    (folder / "page.zip").write_bytes(b"<html>Too many downloads today</html>")
    with pytest.raises(UserError, match=f"(?s){cause}.*Save {address}.*data/text/a.zip.*MRD_DATA"):
        source_at(f"{address}/{name}", checksum=checksum).fetch(tmp_path / "data")
    assert not files_in(tmp_path / "data")


@pytest.mark.parametrize("first", [None, b"moved"])
def test_a_mirror_serves_what_the_first_site_lacks(server, tmp_path, first):
    folder, address = server
    (folder / "mirror.zip").write_bytes(b"content")
    if first:
        (folder / "a.zip").write_bytes(first)
    source = source_at(f"{address}/a.zip", f"{address}/mirror.zip")
    assert source.fetch(tmp_path / "data").read_bytes() == b"content"


def test_all_but_celeba_have_an_address_and_only_archives_lack_a_checksum():
    downloads = {
        name: [(place, download) for place, download in source.places.items() if download]
        for name, source in SOURCES.items()
    }
    assert {name for name in SOURCES if not downloads[name]} == {"celeba_faces", "celeba_partition"}
    unchecked = (x for each in downloads.values() for x, about in each if "checksum" not in about)
    assert all(place.endswith((".zip", ".npz", ".tar.gz")) for place in unchecked)


def packed(name, members):
    content = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(content, "w") as archive:
            for member, data in members.items():
                archive.writestr(member, data)
    else:
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for member, data in members.items():
                (info := tarfile.TarInfo(member)).size = len(data)
                archive.addfile(info, io.BytesIO(data))
    return content.getvalue()


@pytest.mark.parametrize(
    ("source", "name", "layout"),
    [
        ("office31", "domain_adaptation_images.tar.gz", "{}/images/{}"),
        ("office31", "OFFICE31.zip", "OFFICE31/{}/{}"),
        ("pacs", "PACS.zip", "kfold/{}/{}"),
        ("pacs", "pacs.zip", "pacs/images/{}/{}"),
    ],
)
def test_archives_of_images_as_they_ship(serve, tmp_path, source, name, layout):
    domains = ("amazon", "webcam") if source == "office31" else ("photo", "sketch")
    members = {"__MACOSX/._a.jpg": b"", "splits/train.txt": b"a list"}
    for number in range(8):
        Image.new("L", (8, 8), number).save(image := io.BytesIO(), "png")
        folder = layout.format(domains[number % 2], ("dog", "horse")[number // 4])
        members[f"{folder}/{number}.png"] = image.getvalue()
    if name == "pacs.zip":
        members["pacs/images/sketch/dog/n02103406_4068-1.png"] = b"damaged"
    serve(source, {name: packed(name, members)})
    transfer = getattr(photographs, source)(tmp_path / "data", *domains)
    assert (transfer.classes, transfer.files[0].name) == (("dog", "horse"), name)
    assert sorted(transfer.source.labels) == sorted(transfer.target.labels) == [0, 0, 1, 1]


def test_a_loose_file_downloads(serve, tmp_path):
    serve("banking77", {"banking77-test.csv": b"text,category\nWhere is my card?,card\n"})
    assert short_texts.banking77(tmp_path / "data")[:2] == (("Where is my card?",), ("card",))


def test_download_only_fetches_what_the_runs_read_and_goes_on_after_a_failure(
    mrd_command, serve, tmp_path, caplog
):
    write_data_folder(tmp_path / "data")
    archive = tmp_path / "data" / SOURCES["bbcsport"].name
    serve("bbcsport", {archive.name: archive.read_bytes()})
    serve("bbc", {})
    shutil.rmtree(archive.parent)
    with pytest.raises(SystemExit, match=r"Still missing: text/bbc-fulltext\.zip\."):
        mrd_command("-m", "task=text", "dataset=bbc,bbcsport", "download_only=true")
    assert archive.exists() and not (tmp_path / "outputs/runs").exists()
    assert mrd_command("task=text", "download_only=true") == []
    assert caplog.messages[-1] == f"All that these runs read is in {tmp_path / 'data'}."


def test_weights_count_among_what_is_missing(mrd_command, monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(needs, "hub_folder", lambda: tmp_path / "hub")
    mrd_command("-m", "task=gan", "dataset=cifar10", "budget=cpu,paper", "dry_run=true")
    assert "cifar-10-binary.tar.gz, weights/weights-inception" in caplog.text
    assert f"Missing from {tmp_path / 'hub'}: timm/resnet18.a1_in1k." in caplog.messages
    (snapshot := tmp_path / "hub/models--timm--resnet18.a1_in1k/snapshots/1").mkdir(parents=True)
    (snapshot / "model.safetensors").touch()
    caplog.clear()
    mrd_command("task=gan", "dry_run=true")
    assert "timm/" not in caplog.text


READS = [
    *(f"task=text dataset={x}" for x in ("bbc", "bbcsport", "stackoverflow", "banking77", "gnad")),
    *(f"task=text dataset=reuters{x}" for x in ("", "_draw", "_varied")),
    *(
        f"task=text dataset=collection dataset.name={name}"
        for name in ("digits", "shapes", "objects", "adult", "fashion", "styles", "taxis")
    ),
    *(f"task=gan dataset={name}" for name in ("mnist", "fashion_mnist", "cifar10", "celeba")),
    *(f"task=adaptation dataset={name}" for name in ("office31", "pacs")),
    *(f"task=regression {x}" for x in ("dataset.target=scream", "seed=0", "dataset=mpi3d")),
    *(f"task=two_sample dataset.case={x}" for x in (*cases.MNIST, *cases.OFFICE, "correlation")),
    *(f"task=losses dataset.held_out=true dataset.problem={x}" for x in ("prior", "thin")),
]


@pytest.mark.slow
@pytest.mark.parametrize("options", READS)
def test_a_reader_asks_for_the_sources_that_its_plan_names(options, tmp_path, monkeypatch):
    asked = []

    def fetch(source, data):
        asked.append(source.name)
        (tmp_path / "empty").touch()
        return tmp_path / "empty"

    monkeypatch.setattr(Source, "fetch", fetch)
    with initialize_config_module("mrd.conf", version_base="1.3"):
        dataset = OmegaConf.to_container(compose("config", options.split()).dataset, resolve=True)
    del dataset["kind"]
    takes_cache = options.split()[0] in ("task=gan", "task=regression", "task=two_sample")
    with suppress(ValueError):  # Its sources are empty.
        instantiate(dataset, _convert_="all")(*[tmp_path] * (1 + takes_cache))
    assert asked == [need.name for need in needs.of(dataset, tmp_path) if not need.is_on_the_hub]


@pytest.mark.parametrize("name", ["PACS.zip", "pacs.tar.gz"])
def test_download_only_refuses_an_archive_that_is_cut_short(mrd_command, tmp_path, name):
    whole = packed(name, {"kfold/photo/dog/a.jpg": os.urandom(9999), "kfold/b.jpg": b"b"})
    (tmp_path / "data/images").mkdir(parents=True)
    (tmp_path / "data/images" / name).write_bytes(whole[:5000])
    with pytest.raises(SystemExit, match="Still missing: images/pacs"):
        mrd_command(
            "task=adaptation",
            "dataset=pacs",
            "task.backbone.pretrained=false",
            "download_only=true",
        )
