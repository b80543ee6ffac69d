"""How active the two nodes are, in the layer, in the others, and through their neighbours."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..._utils.arrays import divided
from .family import Feature, Setting

DEGREES, ACTIVITY = "the nodes' degrees", "the nodes' activity in other layers"


class Degrees:
    def __init__(self, setting: Setting) -> None:
        self._directed, views = setting.directed, setting.views
        A, votes, mask = views.adjacency, views.votes, setting.tensor.masks[setting.layer]
        both, blend = A * votes, views.even_blend
        usual_cover = both.sum() / (votes.sum() or 1)
        self._counted = A.sum(axis=1), A.sum(axis=0)

        def by_node(axis: int, observed: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
            degree, elsewhere, shared = A.sum(axis), votes.sum(axis), both.sum(axis)
            around = (blend @ np.array([degree, degree > 0, observed], np.float32).T).T
            # A node that was looked at in half of its pairs has about twice the edges found.
            whole = divided(degree * observed.max(initial=0), observed)
            return {
                ("degree", DEGREES): whole,
                ("degree of neighbours", DEGREES): divided(around[0], around[2]),
                ("active neighbours", DEGREES): divided(around[1], around[2]),
                ("degree in other layers", ACTIVITY): elsewhere,
                ("votes that came true", ACTIVITY): (shared + usual_cover)
                / (elsewhere * observed + 1),
                ("edges without a vote", ACTIVITY): (degree - shared + 0.5) / (degree + 1),
            }

        self._out = by_node(1, mask.observed_shares())
        self._into = (
            by_node(0, mask.transposed().observed_shares()) if self._directed else self._out
        )

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for (name, reason), out in self._out.items():
            into = self._into[name, reason]
            if self._directed:
                ends = {
                    "source out": out[u],
                    "target in": into[v],
                    "source in": into[u],
                    "target out": out[v],
                }
            else:
                ends = {"lower": np.minimum(out[u], out[v]), "higher": np.maximum(out[u], out[v])}
            yield from (Feature(f"{name}, {end}", reason, x, False) for end, x in ends.items())

    def words(self, u: int, v: int) -> Mapping[str, str]:
        out, into = (f"{count:,.0f}" for count in (self._counted[0][u], self._counted[1][v]))
        directed = f"out-degree {out} and in-degree {into}"
        return {DEGREES: directed if self._directed else f"degrees {out} and {into}"}
