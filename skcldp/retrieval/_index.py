"""A searchable collection of images."""

from __future__ import annotations

import errno
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from .._checks.paths import PathLike, check_path, is_path
from .._checks.scalars import check_flag, check_integer, shown
from .._engine.threads import count_threads, run_tasks
from ..io._picture import Picture
from ._adding import Failures, Workforce, add_sources
from ._changes import Changes
from ._duplicates import find_duplicates
from ._finding import find
from ._keys import file_key, possible_keys
from ._loading import Loader
from ._pruning import check_folder, is_file_within, prune, with_linked_folders
from ._recipe import Features, Recipe
from ._report import AddReport, count_endings, warn_of_pictures
from ._results import Key, Location, Match, Result, first_matches
from ._sources import gather_sources
from ._store import Store
from ._table import Table
from ._upgrading import check_sketches, files_to_sketch


class ImageIndex:
    """A collection of images, to search for similar ones, for a swatch, or for copies.

    An index supports ``len``, ``in``, iteration over its keys and ``with``. Threads may share
    one, a forked process may go on using it, and several processes may open one file, to add or
    to search.

    Parameters
    ----------
    path : str or path-like, optional
        The SQLite file that holds the index. It is created by the first `add`. By default the
        index is in memory only.
    recipe : Recipe, optional
        How images are described and compared. By default, the recipe that the file records, or
        `default_recipe` for a new index.
    preload : bool, optional
        Keep all features in memory from the first search on, so that later ones are quick. With
        False each search reads the file, in little memory, which suits a single search or a very
        large index. Only `search` loads features: `find` reads the file each time.

    Raises
    ------
    ValueError
        If the file has another recipe, is of a newer format, is no index, or is so damaged that
        its recipe is unknown.
    OSError
        If it cannot be read. Writing raises it too, for a missing folder, a read-only file or a
        full disk.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.retrieval import ImageIndex
    >>> with ImageIndex() as index:
    ...     report = index.add({"cat": data.cat(), "coffee": data.coffee(), "wall": data.brick()})
    ...     [match.key for match in index.search(data.coffee()[::2, ::2], k=2)]
    ['coffee', 'cat']
    """

    def __init__(
        self, path: PathLike | None = None, recipe: Recipe | None = None, *, preload: bool = True
    ) -> None:
        if recipe is not None and not isinstance(recipe, Recipe):
            raise TypeError(f"recipe must be a Recipe, as from paper_recipe(), got {shown(recipe)}")
        file = None if path is None else Path(check_path("path", path)).absolute()
        self._preload = check_flag("preload", preload)
        self._store = Store(file, recipe)
        self._changes = Changes(self._store)
        self._loader: Loader | None = None
        self._search_locks: dict[int, threading.RLock] = {}
        self._store.exists()  # What is no index is refused now.

    @property
    def path(self) -> Path | None:
        """The index's file, or None if it is in memory."""
        return self._store.database.path

    @property
    def recipe(self) -> Recipe:
        """How images are described and compared."""
        return self._store.recipe

    def add(
        self,
        images: Picture | Iterable[PathLike] | Mapping[Any, Picture],
        key: Key | None = None,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: bool | None = None,
        on_error: Callable[[str], object] | None = None,
    ) -> AddReport:
        """Add images, leaving out files that have not changed since they were added.

        A file that was moved, renamed or touched is known by its content, and is not described
        again. Work is committed every second, so after an interruption the same call carries on.
        A damaged entry is made again. Pictures in a folder whose format is not read, such as a
        camera's raw files, are counted in one warning.

        Parameters
        ----------
        images : path, iterable of paths, array or dict
            A file or folder, several of them, one array, or a dict of arrays by key. Folders
            are searched with `skcldp.io.find_images`. A file's key is its absolute path,
            with the links to its folder resolved, in the letter case that its drive has.
        key : str or int, optional
            The key of a single array. An image that has this key is replaced.
        workers : int, optional
            Threads that decode and describe images. By default, one for each CPU.
        executor : concurrent.futures.Executor, optional
            Do that work here instead, as in a process pool or a Dask client's
            ``get_executor()``. Its workers need skcldp, and the files at the same paths. Only the
            calling process writes the index.
        progress : bool, optional
            Show a progress bar. By default, only for several images and on a terminal.
        on_error : callable, optional
            Called with a message for each file that cannot be read. By default it is a warning.
            The file keeps any older entry, and the other files are added in either case.

        Returns
        -------
        report : AddReport

        Notes
        -----
        A file is read again when its size, modification time or status-change time differs.
        Windows, and FAT and exFAT drives, have no status-change time. There, an edit that keeps
        the size and restores the date is not seen, so `remove` such a file before you add it.

        When you add a moved file's new place, its entry moves there. The old entry also stays if
        the old file does, or if its drive is not connected.
        """
        threads = count_threads(workers)
        if executor is not None and not isinstance(executor, Executor):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, got {shown(executor)}"
            )
        workforce, failed = Workforce(threads, executor, _is_hidden(progress)), Failures(on_error)
        sources, others = gather_sources(images, key, failed.note)
        if sources:
            self._store.create()
        report = add_sources(self._store, self._changes, sources, workforce, failed)
        if others and self.path is not None:
            others -= {file_key(f"{self.path}{ending}") for ending in ("", "-journal")}
        report.passed_over = count_endings(others)
        failed.warn()
        warn_of_pictures(report.passed_over)
        return report

    def upgrade(
        self,
        *,
        workers: int | None = None,
        progress: bool | None = None,
        on_error: Callable[[str], object] | None = None,
    ) -> AddReport:
        """Read again each file whose entry lacks what `find` and `duplicates` need.

        That is every file in an index of format 1, and any whose entry is damaged. Arrays, and
        files that cannot be found, keep their entries for `search`. Like `add`, it carries on
        after an interruption.

        Parameters
        ----------
        workers, progress, on_error : optional
            As in `add`.

        Returns
        -------
        report : AddReport
            Upgraded entries count as added, unreadable files as failed, and the other entries
            that still need an upgrade as unchanged.
        """
        workforce = Workforce(count_threads(workers), None, _is_hidden(progress))
        failed = Failures(on_error)
        self._check_exists()
        files, others = files_to_sketch(self._store)
        sources, _ = gather_sources(files, None, failed.note)
        report = add_sources(self._store, self._changes, sources, workforce, failed, redo=True)
        failed.warn()
        return AddReport(report.added + report.unchanged, others, report.failed)

    def search(self, image: Picture, k: int = 10, *, workers: int | None = None) -> list[Match]:
        """Find the images that are nearest to one image.

        Parameters
        ----------
        image : path or array
            The query, of any size. It need not be in the index.
        k : int, optional
            The most matches to return.
        workers : int, optional
            Threads to use, or -1 for all CPUs. By default it follows the size of the index.

        Returns
        -------
        matches : list of Match
            Exactly the nearest, nearest first. Equally near images are in the order of their keys.

        Raises
        ------
        FileNotFoundError
            If the index has a path, and nothing has ever been added there.

        Warns
        -----
        UserWarning
            With the keys of up to 20 damaged entries. All the others are searched.
        """
        return self._search([image], check_integer("k", k, 1), workers)[0]

    def search_many(
        self, images: Iterable[Picture], k: int = 10, *, workers: int | None = None
    ) -> list[list[Match]]:
        """Do `search` for each of several images, in parallel.

        Parameters
        ----------
        images : iterable of paths or arrays
            The queries.
        k, workers : int, optional
            As in `search`.

        Returns
        -------
        matches : list of list of Match
            One list for each query, in their order.
        """
        return self._search(_as_list("images", images), check_integer("k", k, 1), workers)

    def _search(self, queries: list[Picture], k: int, workers: int | None) -> list[list[Match]]:
        threads = count_threads(workers, len(queries))
        results: list[list[Match]] = [[] for _ in queries]
        features: dict[int, Features] = {}

        def describe(i: int) -> None:
            features[i] = self.recipe.describe(queries[i])

        def compare(table: Table, i: int) -> None:
            matches = table.nearest(features[i], k, workers if len(queries) == 1 else 1)
            results[i] = first_matches(results[i] + matches, k)

        self._check_exists()
        run_tasks(describe, range(len(queries)), threads)
        with self._search_lock():
            # It is put back only when it is whole, so an interruption or a fork leaves no half.
            loader, self._loader = self._loader or Loader(self._store), None
            if self._preload:
                tables: Iterable[Table] = [loader.whole()]
                self._loader = loader
            else:
                tables = loader.parts()
            for table in tables:
                if len(queries) == 1:
                    compare(table, 0)
                else:
                    run_tasks(partial(compare, table), range(len(queries)), threads)
            damage = loader.damage()
        if damage:
            warnings.warn(damage, stacklevel=3)
        return self._marked(results)

    def find(self, swatch: Picture, k: int = 10) -> list[Location]:
        """Find the pictures that hold a swatch, and where.

        The swatch may be turned, at another scale and under other light. It should span at least
        a fifth of the picture's shorter side. If no picture holds that very piece, the results
        are the parts that are most like it in texture and colour. A large masked or clear area is
        left out, and so is a plain ground around the swatch.

        Parameters
        ----------
        swatch : path or array
            A part of a picture, or a photograph of a piece of a material.
        k : int, optional
            The most pictures to return.

        Returns
        -------
        locations : list of Location
            The likeliest first, with one box in each picture.

        Raises
        ------
        FileNotFoundError
            If the index has a path, and nothing has ever been added there.
        ValueError
            If all its entries need an `upgrade`. If only some do, a warning counts them.

        Notes
        -----
        The index keeps each picture as about 90 overlapping windows at four sizes, each with its
        patterns, contrast and colour. The swatch is described at twelve sizes, and the most
        similar pair of all gives a picture its distance. The spread of colours weighs more than
        the colours themselves, since light changes it little.

        The swatch is then laid on the thumbnails of up to 48 of the nearest pictures, at every
        place, angle and scale. Where its detail fits, the distance shrinks and the box is refined.

        Examples
        --------
        >>> from skimage import data
        >>> from skcldp.retrieval import ImageIndex
        >>> index = ImageIndex()
        >>> report = index.add({"cat": data.cat(), "coffee": data.coffee()})
        >>> best = index.find(data.coffee()[200:320, 300:480])[0]
        >>> best.key, [round(edge, -1) for edge in best.box]
        ('coffee', [200, 300, 320, 480])
        """
        return self._find([swatch], check_integer("k", k, 1), 1)[0]

    def find_many(
        self, swatches: Iterable[Picture], k: int = 10, *, workers: int | None = None
    ) -> list[list[Location]]:
        """Do `find` for each of several swatches, in parallel and in one pass over the index.

        Parameters
        ----------
        swatches : iterable of paths or arrays
            The queries.
        k : int, optional
            As in `find`.
        workers : int, optional
            Threads to use. By default, one for each CPU.

        Returns
        -------
        locations : list of list of Location
            One list for each swatch, in their order.
        """
        return self._find(_as_list("swatches", swatches), check_integer("k", k, 1), workers)

    def _find(self, swatches: list[Picture], k: int, workers: int | None) -> list[list[Location]]:
        threads = count_threads(workers, len(swatches))
        self._check_exists()
        results, scan = find(self._store.database, swatches, k, threads)
        if lack := check_sketches(self._store.database, scan):
            warnings.warn(lack, stacklevel=3)
        return self._marked(results)

    def duplicates(
        self, folder: PathLike | None = None, other: PathLike | None = None
    ) -> list[list[Key]]:
        """Group the images that are copies of one another. Nothing is deleted.

        A copy may be recompressed, resized, grey, mirrored or turned by quarters. Crops are not
        copies: `find` looks for those. Files that are gone, or have changed since they were
        added, are left out with a warning. There is no threshold to choose: pairs are proposed by a
        fingerprint of coarse shapes, and confirmed on every part of their thumbnails.

        Parameters
        ----------
        folder : str or path-like, optional
            Look only at the indexed files in this folder and its subfolders.
        other : str or path-like, optional
            Look in this folder too, and give only the groups that have files in both, such as
            training images that have leaked into a test set.

        Returns
        -------
        groups : list of list of keys
            Each has two or more, and begins with the one that has the most pixels.

        Raises
        ------
        FileNotFoundError, ValueError
            As in `find`.

        Examples
        --------
        >>> from skimage import data
        >>> from skcldp.retrieval import ImageIndex
        >>> index, cat = ImageIndex(), data.cat()
        >>> report = index.add({"cat": cat, "coffee": data.coffee(), "mirror": cat[:, ::-1]})
        >>> index.duplicates()
        [['cat', 'mirror']]
        """
        self._check_exists()
        groups, messages = find_duplicates(self._store.database, folder, other)
        for message in messages:
            warnings.warn(message, stacklevel=2)
        return groups

    def _check_exists(self) -> None:
        if not self._store.exists():
            raise FileNotFoundError(errno.ENOENT, "No such index", os.fspath(self.path or ""))

    def _marked(self, results: list[list[Result]]) -> list[list[Result]]:
        for result in chain.from_iterable(results):
            result.missing = self._is_missing(result.key)
        return results

    def _is_missing(self, key: Key) -> bool:
        if not isinstance(key, str) or not os.path.isabs(key) or os.path.isfile(key):
            return False
        return bool(self._store.locate(key)[1])  # An array's key may look like a path.

    def _search_lock(self) -> threading.RLock:
        """Return the lock that searches take, and writes do not. A forked child has its own."""
        return self._search_locks.setdefault(os.getpid(), threading.RLock())

    def remove(self, key: Key | PathLike) -> None:
        """Remove one image from the index. Its file is left alone.

        Parameters
        ----------
        key : str, int or path-like
            Its key, or a relative path to its file.

        Raises
        ------
        KeyError
            If the index has no such image.
        """
        if (found := self._stored_key(key)) is None:
            raise KeyError(key)
        self._store.remove([found])

    def remove_folder(self, folder: PathLike) -> list[str]:
        """Remove all the files of a folder and its subfolders from the index. They are left alone.

        Parameters
        ----------
        folder : str or path-like
            It need not exist any more.

        Returns
        -------
        keys : list of str
            The paths that were removed.
        """
        records = filter(is_file_within([check_folder(folder)]), self._store.records())
        keys = [str(record.key) for record in records][::-1]
        self._store.remove(keys)
        return keys

    def prune(self, folder: PathLike | None = None) -> list[str]:
        """Remove the images whose files no longer exist.

        Arrays stay, and so do the files of a drive that is not connected, even if another drive
        is in its place. A damaged entry that has lost its key goes too.

        Parameters
        ----------
        folder : str or path-like, optional
            Look only at files in this folder and its subfolders.

        Returns
        -------
        keys : list of str
            The paths that were removed.

        Notes
        -----
        The drive mounted at ``/`` always counts as connected. Others are recognised by their UUID
        (ext4, XFS, Btrfs, ZFS and the like on Linux), serial number (NTFS on Windows) or network
        address.

        Any other drive, such as a FAT or exFAT card or one indexed in format 1, is recognised if
        it holds your home folder, the index, or one indexed file that has not changed. Its serial
        number must match too, if it has one. Once all its indexed files are deleted or changed, it
        looks like another drive and its entries stay. `remove_folder` takes them out.
        """
        folders = None if folder is None else with_linked_folders(check_folder(folder))
        return prune(self._store, folders)

    def close(self) -> None:
        """Release the file and the memory. All that was added is already saved."""
        with self._search_lock():
            self._store.close()
            self._loader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._store.count()

    def __iter__(self) -> Iterator[Key]:
        return iter(self._store.keys())

    def __contains__(self, key: object) -> bool:
        return self._stored_key(key) is not None

    def _stored_key(self, key: object) -> Key | None:
        return next(filter(self._store.has, possible_keys(key)), None)


def _is_hidden(progress: object) -> bool | None:
    return None if progress is None else not check_flag("progress", progress)


def _as_list(name: str, images: Iterable[Picture]) -> list[Picture]:
    # Each row of one picture would pass for a narrow picture.
    shape = getattr(images, "shape", None)
    one_picture = shape is not None and len(shape) > 1 and (len(shape) < 3 or shape[2] <= 4)
    if is_path(images) or one_picture or not isinstance(images, Iterable):
        raise TypeError(f"{name} must be a list of paths or arrays, got {shown(images)}")
    return list(images)
