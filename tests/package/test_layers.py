"""Imports point one way, and each kernel file says what it uses."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[2] / "skcldp"
KERNELS = PACKAGE / "_kernels"

# From the bottom up. A module may import its own folder and anything in an earlier row.
LAYERS = [
    ["_kernels"],
    ["_checks", "_tuples"],
    ["_descriptors", "_regions", "_thresholds"],
    ["_engine"],
    ["_histograms", "_maps", "_distances"],
    ["_extensions", "_features"],
    ["__init__"],
    ["io"],
    ["datasets", "estimators", "plot", "reference", "retrieval"],
    ["_cli"],
    ["__main__"],
]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imported_modules(path):
    """Yield the first name below the package of each module that a file imports from it."""
    folders = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            names = [getattr(node, "module", None) or alias.name for alias in node.names]
            assert not any(name.split(".")[0] == "skcldp" for name in names), "write it relatively"
        elif isinstance(node, ast.ImportFrom):
            parts = [*folders[: len(folders) + 1 - node.level], *filter(None, [node.module])]
            for alias in node.names:
                name = parts[0].split(".")[0] if parts else alias.name
                yield name if parts or name in RANKS else "__init__"


@pytest.mark.parametrize(
    "path", sorted(PACKAGE.rglob("*.py")), ids=lambda p: str(p.relative_to(PACKAGE))
)
def test_imports_point_down(path):
    own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    assert not [
        name for name in imported_modules(path) if name != own and RANKS[name] >= RANKS[own]
    ]


CIMPORTS = re.compile(r"^from \S+ cimport (\([^)]*\)|.*)", re.M)
STAGES = re.findall(r'^include "(.*)"', (KERNELS / "pipeline.pyx").read_text("utf-8"), re.M)


def words(text):
    return set(re.findall(r"\w+", text))


def code_of(path):
    """Return a kernel file without its comments, strings and imports."""
    text = re.sub(r'""".*?"""|"[^"\n]*"|#[^\n]*', "", path.read_text("utf-8"), flags=re.S)
    return CIMPORTS.sub("", text)


def defined_in(path):
    """Return the names of the functions, types and constants at the top level of a kernel file."""
    code = code_of(path)
    names = set(re.findall(r"^(?:cp?def|def|ctypedef) [^(:=\n]*?(\w+) *(?:[(:=]|$)", code, re.M))
    for members in re.findall(r"^cp?def enum.*\n((?: +.*\n)+)", code, re.M):
        names |= words(re.sub("=.*", "", members))
    return names | words(" ".join(re.findall(r"^([A-Z_, ]+) =", code, re.M)))


def used_in(path):
    """Return the functions that a file calls, and the types and constants that it names."""
    found = re.findall(r"(?<![.\w])([A-Z]\w*|\w+_t\b|\w+(?=(?:\[[\w, ]*\])?\())", code_of(path))
    return set(found) - defined_in(path)


@pytest.mark.parametrize("stage", STAGES)
def test_a_kernel_file_says_what_it_uses(stage):
    text, used = (KERNELS / stage).read_text("utf-8"), used_in(KERNELS / stage)
    in_headers = set().union(*map(defined_in, KERNELS.rglob("*.pxd")))
    assert used & in_headers <= words(" ".join(CIMPORTS.findall(text)))

    stated = words(" ".join(re.findall(r"^# Uses (.*?)\.\n\n", text, re.M | re.S)))
    for other in set(STAGES) - {stage}:
        names = defined_in(KERNELS / other)
        assert used & names == stated & names, other
        assert not used & names or STAGES.index(other) < STAGES.index(stage)
