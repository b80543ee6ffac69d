"""One table gives one network, whatever holds it."""

from collections import Counter
from functools import partial

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

HEADINGS = {
    "source": ["from", "SOURCE", "giver"],
    "target": ["To", "target", "taker"],
    "layer": ["layer", "Relation", "kind"],
    "weight": ["weight", "Count", "points"],
}
EXTRAS = {
    "note": ["p", "q r"],
    "edge_id": [0, 7],
    "year": [2001, 2002],
    "flag": [0, 1],
    "km": [2.5, 4],
}
PEOPLE = st.sampled_from([["Ann", "Bo", "Zoë", "Di Li"], [1, 2, 3, 10]])


@st.composite
def tables(draw):
    """Return a frame, the heading of each role, and the weight of each (layer, source, target)."""
    person = st.sampled_from(draw(PEOPLE))
    row = st.tuples(person, person, st.sampled_from(["x", "y"]), st.sampled_from([0, 1, 2.5]))
    rows = draw(st.lists(row, min_size=2, max_size=8))
    headings = {role: draw(st.sampled_from(names)) for role, names in HEADINGS.items()}
    frame = pd.DataFrame(rows, columns=list(headings.values()))
    for name in draw(st.lists(st.sampled_from(list(EXTRAS)), unique=True, max_size=3)):
        frame[name] = [draw(st.sampled_from(EXTRAS[name])) for _ in rows]
    weights = Counter()
    for u, v, layer, weight in rows:
        weights[layer, u, v] += weight
    return frame[draw(st.permutations(list(frame)))], headings, +weights


def readers(frame, folder):
    frame.to_csv(folder / "t.csv", index=False)
    frame.to_csv(folder / "t.tsv", index=False, sep="\t")
    frame.to_excel(folder / "t.xlsx", index=False)
    frame.to_parquet(folder / "t.parquet")
    frame.to_stata(folder / "t.dta", write_index=False, version=118)
    frame.to_json(folder / "t.json", orient="records")
    frame.to_csv(
        folder / "t.zip", index=False, compression={"method": "zip", "archive_name": "t.csv"}
    )
    frame.assign(school="north").to_csv(folder / "study.csv", index=False)
    return [
        *(partial(nxm.read_network, path) for path in folder.glob("t.*")),
        partial(nxm.from_pandas_edgelist, frame),
        lambda **options: nxm.read_study(folder / "study.csv", network="school", **options)[
            "north"
        ],
    ]


def outcome(read, **options):
    try:
        M = read(directed=True, **options)
    except nxm.InputError:
        return "refused"
    layers = M.layers.items()
    return {(a, u, v): w for a, G in layers for u, v, w in G.edges(data="weight", default=1)}


@settings(max_examples=settings.default.max_examples // 2)
@given(table=tables())
def test_every_container_gives_the_same_network_or_a_refusal(tmp_path, table):
    frame, headings, weights = table
    # A column of weights under an unknown heading is an attribute, unless it has a 0.
    known = {"weight": "points"} if "points" in frame and frame["points"].all() else {}
    positions = {role: list(frame).index(name) for role, name in headings.items()}
    found = []
    for read in readers(frame, tmp_path):
        assert outcome(read, **headings) == weights
        assert outcome(read, **positions) in (weights, "refused")
        found.append(outcome(read, **known))
    assert found[0] in (weights, "refused")
    assert found == found[:1] * 9
