"""Each way to say what is unobserved, beside the same as a dense array that is built by hand."""

import numpy as np

import nx_multilayer_recon as nxm

FORMS = [
    "pairs", "touching", "sources", "among few", "among many", "by layer", "joined",
    "triples", "array",
]  # fmt: skip


def unknown(form, n_layers, n_nodes, seed=0):
    """Return a value for missing=, and the (L, N, N) array of the entries that it names."""
    rng, hidden = np.random.default_rng(seed), np.zeros((n_layers, n_nodes, n_nodes), bool)

    def some(share):
        return rng.permutation(n_nodes)[: max(1, int(share * n_nodes))]

    def say(kind, share, layers=None):
        where = range(n_layers) if layers is None else layers
        if kind == "pairs":
            named = np.argwhere(rng.random((n_nodes, n_nodes)) < share)
            for layer in where:
                hidden[layer, named[:, 0], named[:, 1]] = True
        else:
            named, everyone = some(share), range(n_nodes)
            hidden[np.ix_(where, named, named if kind == "among" else everyone)] = True
            hidden[np.ix_(where, everyone, named)] |= kind == "touching"
        return nxm.unobserved(**{kind: named.tolist()}, layers=layers)

    if form in ("triples", "array"):
        hidden = rng.random(hidden.shape) < 0.15
        return hidden if form == "array" else np.argwhere(hidden)[:, [1, 2, 0]].tolist(), hidden
    if form == "by layer":
        missing = nxm.unobserved()
        for layer in range(n_layers):
            missing |= say("sources", 0.2, [layer])
    elif form == "joined":
        missing = say("sources", 0.1) | say("among", 0.75, [0]) | say("pairs", 0.1, [0, 1])
        missing |= say("touching", 0.1, [1]) | say("among", 0.2)
    else:
        missing = say(form.split()[0], 0.8 if form == "among many" else 0.2)
    return missing, hidden
