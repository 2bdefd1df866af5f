import os
import re
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import psutil
import pytest

import formats
from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.datasets import catalog
from gesturebook.datasets.base import Route
from gesturebook.datasets.store import archives, install
from gesturebook.datasets.store.download import download
from gesturebook.datasets.store.staging import Stage

SBU_FILE = "s01s02/01/001/skeleton_pos.txt"


def kept(data_folder):
    return {p: p.read_bytes() for p in data_folder.rglob("*") if p.is_file() and p.name != ".lock"}


@pytest.mark.parametrize(
    ("write", "name"),
    [(formats.write_zip, "a b.ZIP"), (formats.write_tar, "a.tar.gz"), (formats.write_folder, "a")],
)
def test_any_packing_gives_the_same_content(tmp_path, data_folder, write, name):
    litter = {f"__MACOSX/{SBU_FILE}": "junk", "s01s02/01/001/depth_1.png": "junk"}
    install.add([write(tmp_path / name, formats.under("x/y", formats.sbu() | litter))])
    plain = catalog.read_folder(
        catalog.SOURCES["sbu"], formats.write_folder(tmp_path / "p", formats.sbu())
    )
    assert catalog.load("sbu").fingerprint == plain.fingerprint


def test_a_folder_of_archives_is_sorted_by_content(tmp_path, data_folder):
    (folder := tmp_path / "downloads").mkdir()
    formats.write_zip(folder / "1.zip", formats.shrec17())
    formats.write_tar(folder / "2.tgz", formats.utkinect())
    formats.write_zip(folder / "holiday.zip", {"beach.jpg": "sand"})
    assert [source.name for source in install.add([folder])] == ["utkinect", "shrec17"]
    assert install.add([folder], skip_seen=True) == []


def test_parts_added_one_by_one_join_up(tmp_path, data_folder):
    files = formats.utkinect()
    (tmp_path / "actionLabel.txt").write_text(files.pop("actionLabel.txt"))
    (source,) = install.add([formats.write_zip(tmp_path / "joints.zip", files)])
    assert catalog.status(source) == ("missing", "actionLabel.txt is missing")
    install.add([tmp_path / "actionLabel.txt"])
    assert len(catalog.load("utkinect").X) == 2
    assert not any(path.is_symlink() for path in data_folder.rglob("*"))


def cut_short(write):
    def make(path):
        content = write(path, formats.sbu() | {"noise": os.urandom(5000)}).read_bytes()
        path.write_bytes(content[:-30])

    return make


def with_link(path):
    with tarfile.open(path, "w") as archive:
        link = tarfile.TarInfo(SBU_FILE)
        link.type, link.linkname = tarfile.SYMTYPE, "../../elsewhere"
        archive.addfile(link)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (cut_short(formats.write_zip), "damaged or cut short"),
        (cut_short(formats.write_tar), "damaged or cut short"),
        (lambda p: p.write_text("\n<!DOCTYPE html><title>404</title>"), "web page"),
        (lambda p: p.touch(), "damaged"),
        (lambda p: formats.write_tar(p, formats.sbu() | {"../out": "x"}), "unsafe"),
        (lambda p: formats.write_zip(p, {"..\\out": "x"}), "unsafe"),
        (lambda p: formats.write_tar(p, {f"/{SBU_FILE}": "x"}), "unsafe"),
        (with_link, "a link"),
        (lambda p: formats.write_zip(p, {SBU_FILE: bytes(archives.MAX_FILE_BYTES + 1)}), "limit"),
        (lambda p: formats.write_zip(p, {SBU_FILE: "1,2"}), f"bad.zip: {SBU_FILE}, line 1"),
        (lambda p: formats.write_zip(p, {f"a/{SBU_FILE}": "1", f"b/{SBU_FILE}": "2"}), "differs"),
        (lambda p: formats.write_zip(p, {"notes.txt": "x"}), "holds no file of"),
        (lambda p: None, "no such file"),
    ],
)
def test_a_bad_archive_changes_nothing(tmp_path, data_folder, make, message):
    install.add([formats.write_zip(tmp_path / "good.zip", formats.sbu(value=0.5))])
    before = kept(data_folder)
    make(tmp_path / "bad.zip")
    with pytest.raises(DataError, match=message):
        install.add([tmp_path / "bad.zip"])
    assert kept(data_folder) == before


@pytest.fixture
def served(tmp_path, data_folder, monkeypatch):
    """Makes an SBU source whose routes are files on a loopback server."""
    site = formats.write_folder(tmp_path / "site", {"page.zip": "<html>Sign in</html>"})
    other = formats.under("repo/other", formats.sbu(value=0.1))
    formats.write_tar(site / "mirror.tar.gz", formats.under("repo/data", formats.sbu()) | other)
    formats.write_zip(site / "half.zip", formats.sbu(["s01s02"]))
    formats.write_zip(site / "altered.zip", formats.sbu(value=0.5))
    sbu = catalog.SOURCES["sbu"]
    right = catalog.read_folder(sbu, formats.write_folder(tmp_path / "right", formats.sbu()))

    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("GESTUREBOOK_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def source(*names):
        url = f"http://127.0.0.1:{server.server_port}"
        routes = [Route([f"{url}/{name}"], "data/" * ("mirror" in name)) for name in names]
        return replace(sbu, routes=routes, n_clips=4, fingerprint=right.fingerprint)

    yield source
    server.shutdown()
    server.server_close()


BAD_ROUTES = ("gone.zip", "page.zip", "half.zip", "altered.zip")


def test_download_falls_back_to_the_mirror_and_says_why(served, capsys):
    source = served(*BAD_ROUTES, "mirror.tar.gz")
    download(source)
    assert catalog.status(source)[0] == "complete"
    assert re.findall(r"Could not use \S+/(\S+):", capsys.readouterr().err) == list(BAD_ROUTES)


@pytest.mark.parametrize("published", [3, 5])
def test_a_copy_of_unknown_content_may_be_a_few_clips_off(served, capsys, monkeypatch, published):
    source = replace(served("mirror.tar.gz"), fingerprint=None, n_clips=published)
    with pytest.raises(MissingDataError):
        download(source)
    monkeypatch.setattr("gesturebook.datasets.store.download.LEEWAY", 0.4)
    download(source)
    assert f"which has 4 of {published} clips" in capsys.readouterr().err


@pytest.mark.skipif(not psutil.LINUX, reason="lists the memory maps")
def test_nothing_is_linked_or_moved_while_it_is_mapped(served, tmp_path, monkeypatch):
    """Windows allows neither."""
    commit = Stage.commit

    def checked(stage):
        assert not [m.path for m in psutil.Process().memory_maps() if ".staging" in m.path]
        commit(stage)

    monkeypatch.setattr(Stage, "commit", checked)
    monkeypatch.delattr(Path, "symlink_to")
    download(source := served("mirror.tar.gz"))
    install.add([formats.write_zip(tmp_path / "more.zip", formats.sbu(["s03s04"]))])
    assert len(catalog.load(source.name).X) == 6


def test_a_rar_is_named(tmp_path, data_folder):
    with pytest.raises(DataError, match=r"DHG\.RAR: a \.RAR cannot be read; unpack it"):
        install.add([formats.write_folder(tmp_path / "downloads", {"DHG.RAR": "Rar!"})])


def test_a_failed_download_gives_each_cause_and_the_way_by_hand(served, data_folder):
    causes = "(?s)HTTP 404.*web page.*partial, 2 of 4 clips.*altered.*gesturebook data add"
    with pytest.raises(MissingDataError, match=causes):
        download(served(*BAD_ROUTES))
    assert kept(data_folder) == {}


def test_offline_forbids_downloads(served, monkeypatch):
    monkeypatch.setenv("GESTUREBOOK_OFFLINE", "1")
    with pytest.raises(MissingDataError, match="GESTUREBOOK_OFFLINE"):
        download(served("mirror.tar.gz"))
