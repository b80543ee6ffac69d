"""Damaged files give a network or our own error. ``--hypothesis-profile long`` tries far more."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

from .samples import FILES

SIDE_FILES = {
    "x_layers.txt": "layerID layerLabel\n1 a\n2 b\n",
    "x_nodes.txt": "id label\n1 u\n2 v\n",
}
MPX = (
    "#TYPE\nmultiplex\n#LAYERS\nx,DIRECTED,LOOPS\n#ACTOR ATTRIBUTES\nage,NUMERIC\n"
    "#EDGE ATTRIBUTES\nx,weight,DOUBLE\n#ACTORS\na,3\n#VERTICES\na,x\n#EDGES\na,b,x,2\n"
)
# The reader is given the first file.
SAMPLES = {
    "edge table": (nxm.read_edgelist, {"a": "from,to,type,weight,directed,n\na,b,x,1.5,true,2\n"}),
    "positions": (partial(nxm.read_edgelist, source=0, target=1, layer=2), {"a": "1 2 x\n2 3 y\n"}),
    "layer file": (nxm.read_layer_files, {"a": "source target\n1 2\n2 3 {'weight': 2}\n"}),
    "matrix": (partial(nxm.read_layer_files, matrix=True), {"a": ",a,b\na,0,1\nb,2,0\n"}),
    "comune": (nxm.read_comune, {"x_multiplex.edges": "1 1 2 1\n2 1 2 3\n"} | SIDE_FILES),
    "mpx": (nxm.read_mpx, {"a": MPX}),
    "multitensor": (nxm.read_multitensor, {"a": "E 1 2 1 0\nE 2 3 0 2\n"}),
    "muxviz": (nxm.read_muxviz, {"a": "e;one;x_nodes.txt\ne;two;\n", "e": "1 2 1\n"} | SIDE_FILES),
    "extended": (
        nxm.read_muxviz, {"a": "e;x_layers.txt;x_nodes.txt", "e": "1 1 2 1 1\n"} | SIDE_FILES
    ),
} | {
    name: (nxm.read_network, {name: FILES[name]})
    for name in (
        "infomap.net", "pajek.paj", "ucinet.dl", "typed.gml", "typed.graphml", "extended.edges",
        "r_export.csv", "matrix.dat", "unweighted.edges",
    )
} | {
    "relations": (partial(nxm.read_network, layers=["x", "y"]), {"a": "i,j,x,y\n1,2,1,0\n"}),
    "nodes": (
        lambda path: nxm.read_network(path, nodes=path.with_name("n")),
        {"a": FILES["one_way.csv"], "n": "id,age\nAnn,3\nDi,\n"},
    ),
}  # fmt: skip
PIECES = st.binary(max_size=3) | st.sampled_from(
    [*"\n\r\t ,;|\"'#%{}-.0E/", "", "1e999", "nan", "²", "\ufeff", "9" * 5000, "weight", "--", '""']
).map(str.encode)
EDITS = st.tuples(st.integers(0, 3), st.integers(0, 200), st.integers(0, 6), PIECES)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=st.lists(EDITS, max_size=6))
def test_only_our_own_error_comes_out(tmp_path, name, edits):
    read, texts = SAMPLES[name]
    files = [bytearray(text.encode()) for text in texts.values()]
    for which, start, length, piece in edits:
        file = files[which % len(files)]
        start %= len(file) + 1
        file[start : start + length] = piece
    for file_name, content in zip(texts, files, strict=True):
        (tmp_path / file_name).write_bytes(content)
    try:
        assert isinstance(read(tmp_path / next(iter(texts))), nxm.MultilayerGraph)
    except nxm.FileFormatError as error:
        assert edits
        assert str(tmp_path) in str(error)
    except nxm.InputError as error:
        assert "does not apply" in str(error)  # the damage made it another format
