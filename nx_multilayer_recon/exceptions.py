"""The errors and warnings of this package. All errors derive from `networkx.NetworkXError`."""

import networkx as nx


class MultilayerError(nx.NetworkXError):
    """The base of every error that this package raises, apart from `networkx.NodeNotFound`."""


class InputError(MultilayerError, ValueError):
    """A network or an argument cannot be used as it was given."""


class LayerNotFound(InputError):
    """The network has no layer of this name."""


class FileFormatError(InputError):
    """A file is damaged or ambiguous. The message names the file, the line and the cause."""


class TooLargeError(InputError):
    """A request is past a stated limit, or cannot fit in the memory that this process may use."""


class NotAGraphError(MultilayerError, TypeError, AttributeError):
    """A `MultilayerGraph` was used as if it were one graph, or a list of them."""


class DownloadError(MultilayerError, OSError):
    """A data set could not be fetched, or was not the expected file."""


class ConvergenceWarning(UserWarning):
    """A fit stopped at `max_iter` while it was still improving."""


class SpellingWarning(UserWarning):
    """Two nodes of an edge table differ only in letter case or spacing."""
