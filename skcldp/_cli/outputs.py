"""The files that the commands write."""

import errno
import os
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..io import IMAGE_SUFFIXES


def check_output(
    option: str, name: str | Path, inputs: Iterable[str | Path], indexed: Container[Path] = ()
) -> None:
    """Refuse, before any work, a file that cannot be written, is an input, or is indexed."""
    path = Path(name)
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"{option} needs a folder that exists", path.parent)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"{option} cannot write to {str(path)!r}; choose another name")
    # `--html a.jpg b.jpg` is an easy slip, which would take the first query for the page.
    is_query = option == "--html" and path.suffix.lower() in IMAGE_SUFFIXES
    if path.exists() and (
        is_query or path in indexed or any(map(path.samefile, filter(os.path.exists, inputs)))
    ):
        raise ValueError(f"{option} would overwrite the input {str(path)!r}; choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` only once it is whole."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".skcldp-", dir=target.parent) as folder:
        yield (draft := Path(folder, path.name))
        draft.replace(target)
