"""Sphinx settings. The build needs no network, and nor do the pages that it makes."""

import skcldp

project = "skcldp"
author = copyright = "The skcldp developers"
release = skcldp.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "examples"]
default_role = "py:obj"
myst_heading_anchors = 3

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give the types, with their shapes.
autosummary_ignore_module_all = False  # Each module's page lists its __all__.
templates_path = ["_templates"]
# Some file systems cannot tell these from the functions clbp and cldp.
autosummary_filename_map = {"skcldp.CLBP": "skcldp.CLBP-maps", "skcldp.CLDP": "skcldp.CLDP-maps"}
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
    "min_reported_time": float("inf"),
    "remove_config_comments": True,
}

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["tables.css"]
html_title = f"skcldp {release}"
html_theme_options = {"light_css_variables": {"code-font-size": "72%"}}  # Fits 100 columns.
