"""The documentation's code runs, and covers every public name."""

import doctest
import importlib
import inspect
import pkgutil
import pydoc
import re
import runpy
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot as plt

import skcldp

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("doc/*.md"))]
EXAMPLES = sorted(ROOT.glob("doc/examples/*.py"))


def fenced(page, language):
    """Return the page's blocks in this language, each with the number of lines before it."""
    text = page.read_text("utf-8")
    blocks = re.finditer(rf"^```{re.escape(language)}\n(.*?)^```$", text, re.M | re.S)
    return [(text.count("\n", 0, block.start(1)), block[1]) for block in blocks]


def modules(package):
    """Yield a package and all the Python modules in it."""
    yield package
    for _, name, is_package in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        # Importing a kernel that the processor cannot run would kill the interpreter.
        if name != "skcldp._kernels":
            module = importlib.import_module(name)
            yield from modules(module) if is_package else [module]


MODULES = list(modules(skcldp))
DOCSTRINGS = [
    test for module in MODULES for test in doctest.DocTestFinder().find(module) if test.examples
]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    if "._" not in module.__name__
    for name in module.__all__
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [p for p in PAGES if fenced(p, "python")], ids=lambda p: p.name)
def test_python_blocks_run(page):
    namespace = {"__name__": "__main__"}
    for lines_before, source in fenced(page, "python"):
        exec(compile("\n" * lines_before + source, page, "exec"), namespace)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
def test_gallery_examples_draw(script, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)
    runpy.run_path(str(script), run_name="__main__")
    assert plt.get_fignums()


@pytest.mark.parametrize("docstring", DOCSTRINGS, ids=lambda test: test.name)
def test_docstring_examples_print_what_they_show(docstring):
    docstring.globs = {}  # An example imports all that it uses.
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(docstring, out=report.append).failed, "".join(report)


def test_every_public_function_and_class_has_an_example():
    tested = {test.name for test in DOCSTRINGS}
    callables = [value for value in PUBLIC.values() if callable(value)]
    shown = [value for value in callables if f"{value.__module__}.{value.__qualname__}" in tested]
    # A function's example also serves for the named tuple that it returns.
    shown += [inspect.get_annotations(value, eval_str=True).get("return") for value in shown]
    missing = [value for value in callables if value not in shown]
    assert not missing


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if callable(value)])
def test_help_shows_types_as_they_are_written(name):
    """Evaluated, one ArrayLike fills 300 characters with NumPy's private names."""
    text = pydoc.render_doc(PUBLIC[name], renderer=pydoc.plaintext)
    expanded = re.findall(r"numpy\._typing|numpy\.ndarray\[|collections\.abc|_regions\.Grid", text)
    assert not expanded, "begin its module with: from __future__ import annotations"
    assert "ForwardRef" not in text, "decorate the named tuple with types_as_written"


def test_the_api_page_lists_every_public_module():
    """Sphinx makes a page for each name in a listed module's __all__, if dir() shows that."""
    ((_, block),) = fenced(ROOT / "doc/api.md", "{eval-rst}")
    listed = re.findall(r"^   ([\w.]+)$", block, re.M)
    assert set(listed) == {name.rpartition(".")[0] for name in PUBLIC}
    assert all("__all__" in dir(importlib.import_module(name)) for name in listed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
