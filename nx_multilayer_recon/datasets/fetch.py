"""Downloads, checks and caches a data set."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .._utils.checks import listing, require_extra, suggestion
from ..exceptions import DownloadError, InputError
from .catalogue import CATALOGUE

_HOST = "https://raw.githubusercontent.com/"


def names() -> list[str]:
    """Return the names that `load` takes.

    Returns
    -------
    list of str

    See Also
    --------
    load : Fetches and reads one.

    Examples
    --------
    >>> nxm.datasets.names()
    ['malaria', 'krackhardt', 'gossip', 'aucs', 'monastery', 'starwars', 'villages']
    """
    return list(CATALOGUE)


def load(
    name: str, *, cache: str | os.PathLike[str] | None = None, base_url: str | None = None
) -> Any:
    """Return a real network, with whom to cite in its ``citation``. It needs the datasets extra.

    The files come from their authors' repository at a fixed commit, and their SHA-256 is checked.

    Parameters
    ----------
    name : str
        One of `names`.
    cache : path, optional
        Where files are kept, in a folder for each name. By default the one that the environment
        variable NXM_CACHE names, or else the user's cache folder.
    base_url : str, optional
        The address of a folder with copies of this data set's files, to use instead.

    Returns
    -------
    MultilayerGraph, or a Study for "villages"
        With whom to cite in its ``citation``.

    Raises
    ------
    DownloadError
        If a file is not in the cache and cannot be fetched, or is not the expected one.

    See Also
    --------
    names : The data sets that it knows.
    nx_multilayer_recon.read_network : Reads your own files.

    Examples
    --------
    >>> nxm.datasets.load("aucs")  # doctest: +SKIP
    <MultilayerGraph: 61 nodes, 5 layers, 620 edges, undirected>
    """
    key = "".join(filter(str.isalnum, str(name).casefold()))
    if key not in CATALOGUE:
        raise InputError(
            f"there is no data set {name!r}{suggestion(name, CATALOGUE)} "
            f"The data sets are {listing(CATALOGUE)}."
        )
    dataset = CATALOGUE[key]
    pooch = require_extra("pooch", "datasets")
    url = (base_url or _HOST + dataset.folder).rstrip("/") + "/"
    if urlsplit(url).scheme not in ("http", "https", "ftp", "sftp"):
        raise InputError(
            f"base_url must be an address that starts with https:// or http://, not {base_url!r}. "
            f"For files on disk, put them into a folder {key!r} and pass its parent as cache="
        )
    folder = cache or os.environ.get("NXM_CACHE") or pooch.os_cache("nx_multilayer_recon")
    store = pooch.create(Path(folder) / key, url)
    store.load_registry(Path(__file__).with_name("checksums.txt"))
    paths = []
    for file in dataset.files:
        try:
            paths.append(store.fetch(file))
        except OSError as error:
            raise DownloadError(
                f"could not fetch {url}{file} into {store.path}: {error}"
            ) from error
        except ValueError as error:
            raise DownloadError(
                f"{url}{file} is corrupt: its SHA-256 is not the expected one"
            ) from error
    network = dataset.read(paths)
    network.citation = dataset.citation
    return network
