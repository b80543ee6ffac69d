import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import nx_multilayer_recon as nxm

from ..readwrite.networks import size


@pytest.fixture
def serve(monkeypatch):
    """Serve a folder on loopback, and return its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(folder):
        handler = partial(SimpleHTTPRequestHandler, directory=folder)
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01]).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def dead_address(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


@pytest.mark.parametrize(
    ("name", "folder", "counts"),
    [
        ("malaria", "malaria", (307, 9, 35_306)),
        ("krackhardt", "krackhardt", (21, 21, 2735)),
        ("gossip", "gossip", (188, 7, 2931)),
        ("AUCS", "mpx", (61, 5, 620)),
        ("monastery", "mpx", (18, 10, 510)),
        ("Star Wars", "muxviz/StarWars", (92, 6, 495)),
    ],
)
def test_fetched_once_and_then_cached(data, serve, dead_address, tmp_path, name, folder, counts):
    for address in (serve(data / folder), dead_address):
        M = nxm.datasets.load(name, cache=tmp_path, base_url=address)
        assert size(M) == counts
        assert M.citation


def test_a_corrupt_download_is_refused_and_not_kept(serve, tmp_path):
    (tmp_path / "aucs.mpx").write_text("a,b,work\n")
    with pytest.raises(nxm.DownloadError, match="SHA-256"):
        nxm.datasets.load("aucs", cache=tmp_path / "cache", base_url=serve(tmp_path))
    assert not list(tmp_path.glob("cache/aucs/*"))


def test_a_corrupt_cache_is_mended(data, serve, tmp_path):
    (tmp_path / "aucs").mkdir()
    (tmp_path / "aucs" / "aucs.mpx").write_text("a,b,work\n")
    assert size(nxm.datasets.load("aucs", cache=tmp_path, base_url=serve(data / "mpx")))[0] == 61


def test_no_connection_names_the_address(dead_address, tmp_path):
    with pytest.raises(nxm.DownloadError, match=f"could not fetch {dead_address}/aucs.mpx"):
        nxm.datasets.load("aucs", cache=tmp_path, base_url=dead_address)


def test_a_misspelt_name_suggests_the_nearest():
    with pytest.raises(nxm.InputError, match="did you mean 'malaria'"):
        nxm.datasets.load("malria")
