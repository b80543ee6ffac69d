"""The manual: ``sphinx-build -W -c docs . build/manual``, from the top of the repository."""

import nx_multilayer_recon

project, release = "nx_multilayer_recon", nx_multilayer_recon.__version__
copyright = "the nx_multilayer_recon developers"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc", "myst_nb"]

# The top of the repository is the source, so that the same links work in a plain Markdown viewer.
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "examples/*.ipynb", "examples/*.md"]
templates_path = ["_templates"]
exclude_patterns = ["docs/_templates"]

default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"
numpydoc_show_class_members = False
myst_heading_anchors = 3
nb_execution_mode = "off"  # the tests run them

html_theme = "pydata_sphinx_theme"
html_title = f"{project} {release}"
html_theme_options = {"header_links_before_dropdown": 6}
