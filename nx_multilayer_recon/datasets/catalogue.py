"""Where each data set is published, how it is read, and whom to cite."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..graph import MultilayerGraph
from ..readwrite import from_arrays, read_layer_files, read_mpx, read_muxviz, read_study
from ..study import Study

_MULTINET = "uuinfolab/r_multinet/2cc535030cc30010a2bea8b582a3e4f40a2134a6/inst/extdata/"
_VILLAGES = 1, 3, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17, 18, 19, 20, 21, 23, 24, 25, 26


@dataclass(frozen=True)
class Dataset:
    folder: str  # repository, commit and folder
    files: list[str]
    read: Callable[[list[str]], MultilayerGraph | Study]
    citation: str


def _read_villages(paths: list[str]) -> Study:
    edges, census = (dict(zip(_VILLAGES, paths[first::2], strict=True)) for first in (0, 1))
    return read_study(edges, nodes=census, reporter="respondent", respondents="didsurv")


CATALOGUE = {
    "malaria": Dataset(
        "dblarremore/data_malaria_PLOSCompBiology_2013/f44db4c8cc5b195c80bdf5a960ea1a9918292350/",
        [f"HVR_{i}.txt" for i in range(1, 10)],
        read_layer_files,
        "Larremore, Clauset and Buckee (2013), PLoS Computational Biology 9:e1003268.",
    ),
    "krackhardt": Dataset(
        "izabelaguiar/krackhardt/72f3602ac05733440d62f4981507f7953037d39c/krackhardt_data/",
        [f"krack_{i}.csv" for i in range(1, 22)],
        partial(read_layer_files, matrix=True, directed=True),
        "Krackhardt (1987), Social Networks 9:109. Transcribed by I. Aguiar.",
    ),
    "gossip": Dataset(
        "izabelaguiar/NNTuck/29debbf491a624a1d549d63bc0c1146f68f2df91/GitHub_Files/",
        ["gossip_48.npy"],
        lambda paths: from_arrays(np.load(paths[0])),
        "Village survey of Banerjee et al., as prepared by Aguiar, Taylor and Ugander (2024), "
        "Journal of Machine Learning Research 25.",
    ),
    "aucs": Dataset(
        _MULTINET,
        ["aucs.mpx"],
        lambda paths: read_mpx(paths[0]),
        "Rossi and Magnani (2015). From the multinet package, Apache 2.0.",
    ),
    "monastery": Dataset(
        _MULTINET,
        ["monastery.mpx"],
        lambda paths: read_mpx(paths[0]),
        "Sampson's monastery, after Breiger, Boorman and Arabie (1975). From the multinet "
        "package, Apache 2.0.",
    ),
    "starwars": Dataset(
        "manlius/muxViz/69c1752539bb757df8222917999a8c299a6821a4/gui-old/data/StarWars/",
        [
            "StarWars_config.txt",
            "StarWars_layout.txt",
            *(f"StarWars_episode{i}.edges" for i in range(1, 7)),
        ],
        lambda paths: read_muxviz(paths[0]),
        "E. Gabasova's Star Wars social networks, as prepared by M. De Domenico. CC BY 4.0.",
    ),
    "villages": Dataset(
        "latentnetworks/vimure/7893bf0ebb6bf6f235c5baa0534476ff03979f9e/"
        "data/input/india_microfinance/formatted/",
        [f"vil{number}_{part}.csv" for number in _VILLAGES for part in ("edges", "meta")],
        _read_villages,
        "Banerjee, Chandrasekhar, Duflo and Jackson (2013), Science 341:1236498. As prepared by "
        "De Bacco et al. (2023) for VIMuRe, GPL 3.",
    ),
}
