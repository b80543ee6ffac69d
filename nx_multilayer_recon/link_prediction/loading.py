"""Opening saved link models."""

import os

from .archive import reading, require_same_probes
from .model import LinkModel
from .models import LinkModels
from .storage import FORMAT, VERSION, read_models


def load_link_model(path: str | os.PathLike[str]) -> LinkModel | LinkModels:
    """Read what `LinkModel.save` or `LinkModels.save` wrote. It needs no network, and runs no code.

    Parameters
    ----------
    path : path
        The file that was written.

    Returns
    -------
    LinkModel, or LinkModels if several were saved
        It gives the same probabilities as when it was saved, which is checked on some pairs.

    Raises
    ------
    FileFormatError
        If the file is no link model, is damaged, or comes from a later version.

    See Also
    --------
    LinkModel.save, LinkModels.save : Write such a file.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nxm.fit_link_model([nx.path_graph(4), nx.cycle_graph(4)], 0).save(f"{folder}/work.npz")
    ...     nxm.load_link_model(f"{folder}/work.npz").top(1)[0][:2]
    (0, 3)
    """
    with reading(path, FORMAT, VERSION) as archive:
        is_collection = archive.header.get("is_collection", False)
        models = {}
        for fields, probe in read_models(archive):
            model = LinkModel(**fields)
            if probe is None:  # which at least computes the features that the file names
                model._probabilities(*model._candidates.probe_pairs())
            else:
                ends, stored = probe
                require_same_probes(path, stored, model._probabilities(*ends))
            models[model.layer] = LinkModel(**fields) if is_collection else model
        return LinkModels(models) if is_collection else models[model.layer]
