"""Read labelled image collections from disk. Nothing is downloaded."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks.paths import PathLike, check_path
from .._checks.scalars import check_integer
from .._engine.threads import count_threads, run_tasks
from .._tuples import types_as_written
from ..io import find_images, read_image
from ._folders import list_classes
from ._outex import list_problem, problem_folders
from ._tiles import cut_tiles

__all__ = ["Dataset", "Split", "load_folder", "load_outex", "load_wang", "outex_problems"]

_WANG_CLASSES = (
    *("Africa", "beach", "buildings", "buses", "dinosaurs"),
    *("elephants", "flowers", "horses", "mountains", "food"),
)


@types_as_written
class Dataset(NamedTuple):
    """Images with their classes.

    Attributes
    ----------
    images : ndarray or list of ndarray
        One stack if all have the same shape and dtype, otherwise a list. The stack is a masked
        array if any image is.
    labels : ndarray of str or of intp
        The class of each image. From `load_folder` it is the class's name, so that it means the
        same in every folder. From `load_wang` and `load_outex`, whose collections number their
        classes, it is an index into `class_names`.
    class_names : list of str
        The name of each class.
    paths : list of pathlib.Path
        The file of each image.
    """

    images: NDArray[Any] | list[NDArray[Any]]
    labels: NDArray[Any]
    class_names: list[str]
    paths: list[Path]


@types_as_written
class Split(NamedTuple):
    """A classification problem.

    Attributes
    ----------
    train, test : Dataset
        Both have the same `class_names`.
    """

    train: Dataset
    test: Dataset


def load_folder(
    folder: PathLike,
    *,
    gray: bool = False,
    max_side: int | None = None,
    tile: int | None = None,
    workers: int | None = None,
) -> Dataset:
    """Read a folder that has one subfolder for each class.

    Classes and images are in the order of their names, on every system. A class includes its own
    subfolders. A warning counts what may be pictures but was not read: images that lie in no
    class folder, and files of unknown endings.

    Parameters
    ----------
    folder : str or path-like
        The folder that holds the class folders.
    gray, max_side : optional
        As in `skcldp.io.read_image`. Pass ``gray=True`` if only some of the pictures have colour.
    tile : int, optional
        Cut each picture into squares of this many pixels a side, each with its picture's label
        and path. A classifier learns far more from the tiles of a photograph than from the whole.
        What is left over at the bottom and right is dropped, as are tiles with little data. To keep
        a picture's tiles on one side of a split, pass their paths to scikit-learn as ``groups``.
    workers : int, optional
        Threads that decode, or -1 for all CPUs.

    Returns
    -------
    Dataset
        Its labels are the names of the subfolders.

    Raises
    ------
    ValueError
        If the subfolders are a split, so that each must be loaded by itself. A split is ``train``
        beside ``test``, ``val``, ``valid`` or ``validation``, in any letter case, or a pair such as
        ``seg_train`` and ``seg_test``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skimage import data, io
    >>> from skcldp.datasets import load_folder
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("grass", "brick"):
    ...         pathlib.Path(folder, name).mkdir()
    ...         io.imsave(f"{folder}/{name}/1.png", getattr(data, name)())
    ...     textures = load_folder(folder)
    >>> textures.images.shape, textures.labels.tolist()
    ((2, 512, 512), ['brick', 'grass'])
    """
    if tile is not None:
        tile = check_integer("tile", tile, 1)
    paths, labels, unread = list_classes(Path(check_path("folder", folder)))
    if unread:
        warnings.warn(unread, stacklevel=2)
    names = list(dict.fromkeys(labels))
    return _read_dataset(paths, labels, names, gray, max_side, workers, tile)


def load_wang(
    folder: PathLike,
    *,
    gray: bool = False,
    max_side: int | None = None,
    workers: int | None = None,
) -> Dataset:
    """Read the Wang (SIMPLIcity) photographs, in the order of their numbers.

    Parameters
    ----------
    folder : str or path-like
        Holds ``0.jpg`` to ``999.jpg``, or some of them, directly or in subfolders such as
        ``image.orig``. The class of an image is its number divided by 100.
    gray, max_side : optional
        As in `skcldp.io.read_image`.
    workers : int, optional
        Threads that decode, or -1 for all CPUs.

    Returns
    -------
    Dataset
        The whole collection mixes landscape and portrait, so its `images` is a list.

    References
    ----------
    .. [1] J. Z. Wang, J. Li, G. Wiederhold, "SIMPLIcity: Semantics-Sensitive Integrated Matching
           for Picture Libraries", IEEE TPAMI 23(9), 2001.

    Examples
    --------
    >>> import tempfile
    >>> from skimage import data, io
    >>> from skcldp.datasets import load_wang
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     io.imsave(f"{folder}/950.jpg", data.coffee())
    ...     wang = load_wang(folder)
    >>> wang.class_names[wang.labels[0]]
    'food'
    """
    root = Path(check_path("folder", folder))
    numbered: dict[int, Path] = {}
    for path in find_images(root):
        if path.stem.isdecimal() and (first := numbered.setdefault(int(path.stem), path)) != path:
            raise ValueError(
                f"{str(first)!r} and {str(path)!r} have the same number; "
                "give a folder with one copy of the collection"
            )
    if not numbered or max(numbered) > 999:
        found = repr(numbered[max(numbered)].name) if numbered else "none"
        raise ValueError(f"{str(root)!r} must hold images named 0.jpg to 999.jpg, found {found}")
    numbers = sorted(numbered)
    paths, labels = [numbered[n] for n in numbers], [n // 100 for n in numbers]
    return _read_dataset(paths, labels, _WANG_CLASSES, gray, max_side, workers)


def outex_problems(folder: PathLike) -> list[int]:
    """List the problems of an Outex suite.

    Parameters
    ----------
    folder : str or path-like
        A suite, such as ``Outex_TC_00012``.

    Returns
    -------
    list of int
        The numbered subfolders that have a ``train.txt``. It is empty for any other folder.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skcldp.datasets import outex_problems
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pathlib.Path(folder, "001").mkdir()
    ...     pathlib.Path(folder, "001", "train.txt").touch()
    ...     outex_problems(folder)
    [1]
    """
    return sorted(problem_folders(Path(check_path("folder", folder))))


def load_outex(
    folder: PathLike,
    problem: int | str = 0,
    *,
    gray: bool = True,
    workers: int | None = None,
) -> Split:
    """Read one problem of an Outex texture classification suite.

    Parameters
    ----------
    folder : str or path-like
        A suite, such as ``Outex_TC_00010``. It holds ``images``, in any format, and a numbered
        folder for each problem, with ``train.txt``, ``test.txt`` and usually ``classes.txt``.
    problem : int or str, optional
        Its number, as ``1`` or ``"001"``. In TC12, 0 is the illuminant t184 and 1 is horizon.
    gray : bool, optional
        False keeps the colours of a colour suite.
    workers : int, optional
        Threads that decode, or -1 for all CPUs.

    Returns
    -------
    train, test : Dataset
        The images are in the order of the lists, and the classes in the order of their numbers.

    References
    ----------
    .. [1] T. Ojala et al., "Outex - New Framework for Empirical Evaluation of Texture Analysis
           Algorithms", ICPR 2002.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skimage import data, io
    >>> from skcldp.datasets import load_outex
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("images", "000"):
    ...         pathlib.Path(folder, name).mkdir()
    ...     io.imsave(f"{folder}/images/brick.png", data.brick())
    ...     for name in ("train.txt", "test.txt"):
    ...         _ = pathlib.Path(folder, "000", name).write_text("1\\nbrick.png 0\\n")
    ...     train, test = load_outex(folder)
    >>> train.images.shape, test.labels.tolist()
    ((1, 512, 512), [0])
    """
    *parts, names = list_problem(Path(check_path("folder", folder)), problem)
    return Split(*(_read_dataset(*part, names, gray, None, workers) for part in parts))


def _read_dataset(
    paths: list[Path],
    labels: list[int] | list[str],
    class_names: Sequence[str],
    gray: bool,
    max_side: int | None,
    workers: int | None,
    tile: int | None = None,
) -> Dataset:
    images: Any = [None] * len(paths)

    def read(index: int) -> None:
        images[index] = read_image(paths[index], gray=gray, max_side=max_side)

    run_tasks(read, range(len(paths)), count_threads(workers, len(paths) / 4))
    classes = np.array(labels, str if isinstance(labels[0], str) else np.intp)
    if tile is not None:
        images = [cut_tiles(image, tile) for image in images]
        owners = np.repeat(np.arange(len(paths)), list(map(len, images)))
        images = [each for tiles in images for each in tiles]
        paths, classes = [paths[owner] for owner in owners], classes[owners]
    if len({(image.shape, image.dtype) for image in images}) == 1:
        stack = np.empty((len(images), *images[0].shape), images[0].dtype)
        if any(map(np.ma.is_masked, images)):
            stack = np.ma.array(stack, mask=False)
        while images:  # Each image is let go once copied, so that the set is not held twice.
            stack[len(images) - 1] = images[-1]
            images.pop()
        images = stack
    return Dataset(images, classes, list(class_names), paths)
