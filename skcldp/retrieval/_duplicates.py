"""Putting the copies in an index into groups."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from ._copies import Look, are_copies, like_fingerprints
from ._database import Database
from ._drives import stamp_of, stamped_size, stamped_state
from ._entries import encode_key
from ._keys import real_folder
from ._pruning import check_folder, is_file_within, with_linked_folders
from ._results import Key
from ._sketch import SUMMARY
from ._sketch_rows import Scan, Sketched, is_removed, sketch_of
from ._sources import digest_of
from ._upgrading import check_sketches

# A picture's copies have the likest fingerprints. Without a limit, each page of a book would be
# compared with every other.
_MOST_REFUSALS = 4
# Thumbnails that are kept decoded: 11 MB.
_KEPT_LOOKS = 1024


def find_duplicates(
    database: Database, folder: object, other: object
) -> tuple[list[list[Key]], list[str]]:
    """Return the groups of `ImageIndex.duplicates`, and the warnings about what was left out."""
    if folder is None and other is not None:
        raise TypeError("other needs a folder to be compared with")
    names = [check_folder(name) for name in (folder, other) if name is not None]
    # One folder may hold the other, so a file belongs to the deeper one that it is in.
    names.sort(key=lambda name: -len(real_folder(name)))
    if len(set(map(real_folder, names))) < len(names):
        raise ValueError(f"the two folders must differ, got {names[0]!r} and {names[1]!r}")
    sides = [is_file_within(with_linked_folders(name)) for name in names]
    search = _Search(database, lambda entry: not sides or any(side(entry) for side in sides))
    groups = search.groups()
    if len(sides) == 2:
        groups = [group for group in groups if len(set(map(sides[0], group))) == 2]
    messages = [check_sketches(database, search.scan)]
    for name, side in zip(names, sides, strict=True):
        if not any(map(side, [*search.entries, *search.scan.lacking])):
            raise ValueError(f"{database} has no images from {name!r}; add that folder first")
    if search.stale:
        messages.append(
            f"{database} is out of date: {len(search.stale):,} likely copies, such as "
            f"{search.stale[0]!r}, are gone or changed and were left out; add their folders again"
        )
    return [[entry.key for entry in group] for group in groups], list(filter(None, messages))


class _Search:
    """One search for copies among the entries that are `wanted`.

    Attributes
    ----------
    entries : list of Sketched
        Those that are wanted and have a sketch.
    scan : Scan
        It tells which entries have no sketch.
    stale : list
        The keys of likely copies that were left out, because the file is gone or has changed.
        Somebody who trusted such a group might delete the last real copy.
    """

    def __init__(self, database: Database, wanted: Callable[[Sketched], bool]) -> None:
        self.scan = Scan(database, ["summary"])
        self.stale: list[Key] = []
        self._database = database
        by_key = {entry.key: entry for batch in self.scan for entry in batch if wanted(entry)}
        self.scan.lacking = list(filter(wanted, self.scan.lacking))
        # In the order of the keys, so that the groups do not depend on the order of adding.
        self.entries = sorted(by_key.values(), key=lambda e: (isinstance(e.key, str), e.key))
        self._summaries = np.frombuffer(b"".join(entry.value for entry in self.entries), SUMMARY)
        self._labels = np.arange(len(self.entries))
        self._members: dict[int, list[int]] = {}
        # For a group that has any picture in colour, one of them
        self._colored: dict[int, int] = {}
        self._is_usable = cache(self._check)
        self._look = lru_cache(_KEPT_LOOKS)(self._read_look)

    def groups(self) -> list[list[Sketched]]:
        """Return the groups, each with its largest picture first."""
        fingerprints = self._summaries["fingerprint"]
        detailed = fingerprints.any(axis=(1, 2))
        self._join_plain(np.flatnonzero(~detailed).tolist())
        numbers = self._join_identical(np.flatnonzero(detailed).tolist())
        for i, others in like_fingerprints(fingerprints[numbers]):
            self._join_likest(int(numbers[i]), numbers[others])
        groups = (sorted(group, key=self._rank) for group in self._members.values())
        return [[self.entries[i] for i in group] for group in sorted(groups)]

    def _rank(self, i: int) -> tuple[int, bool, int, int]:
        entry = self.entries[i]
        pixels = math.prod(self._summaries["shape"][i].tolist())
        is_link = bool(entry.stamp) and os.path.islink(entry.key)
        size = stamped_size(entry.stamp)
        return -pixels, is_link, -int(size) if size.isdecimal() else 0, i

    def _join_plain(self, numbers: Sequence[int]) -> None:
        """Join pictures of one plain colour. With nothing else to go by, it must be the same."""
        by_color = defaultdict(list)
        for i in numbers:
            by_color[self._summaries["color"][i].tobytes()].append(i)
        for same in by_color.values():
            usable = list(filter(self._is_usable, same)) if len(same) > 1 else []
            for i in usable[1:]:
                self._join(usable[0], i)

    def _join_identical(self, numbers: Sequence[int]) -> np.ndarray:
        """Join the pictures that are alike in every byte, and return the rest with one of each.

        Otherwise thousands of files of one placeholder would make millions of pairs.
        """
        firsts: dict[bytes, int] = {}
        rest = []
        for i in numbers:
            first = firsts.setdefault(self.entries[i].value, i)
            if first == i or not self._try(first, i):
                firsts[self.entries[i].value] = i
                rest.append(i)
        return np.array(rest, np.intp)

    def _join_likest(self, i: int, others: np.ndarray) -> None:
        refusals = 0
        while refusals < _MOST_REFUSALS and self._is_usable(i):
            apart = np.flatnonzero(self._labels[others] != self._labels[i])
            if not len(apart):
                return
            other = int(others[apart[0]])
            if self._is_usable(other) and not self._try(i, other):
                refusals += 1
            others = others[apart[1:]]

    def _try(self, i: int, j: int) -> bool:
        """Join two pictures' groups if they are copies, and tell whether they were."""
        ours, theirs = self._look(i), self._look(j)
        if ours is None or theirs is None or not are_copies(ours, theirs):
            return False
        colored = [
            self._colored.get(self._labels[n], n if look.has_color else None)
            for n, look in ((i, ours), (j, theirs))
        ]
        first, second = colored
        # A grey copy fits every colour of one pattern, and must not join them to one another.
        if first is not None and second is not None and not (ours.has_color and theirs.has_color):
            a, b = self._look(first), self._look(second)
            if a is None or b is None or not are_copies(a, b):
                return False
        label = self._join(i, j)
        if (kept := second if first is None else first) is not None:
            self._colored[label] = kept
        return True

    def _join(self, i: int, j: int) -> int:
        groups = (self._members.pop(int(self._labels[n]), [int(n)]) for n in (i, j))
        smaller, larger = sorted(groups, key=len)
        label = self._labels[smaller] = int(self._labels[larger[0]])
        larger += smaller
        self._members[label] = larger
        return label

    def _read_look(self, i: int) -> Look | None:
        entry = self.entries[i]
        if not self._is_usable(i):
            return None
        sketch = sketch_of(self._database, entry.id, encode_key(entry.key))[1]
        self.scan.unread += sketch is None and not is_removed(self._database, entry.id)
        return sketch and Look.of(sketch)

    def _check(self, i: int) -> bool:
        """Tell whether an entry is an array, or a file that still has the content it describes."""
        entry = self.entries[i]
        if not entry.stamp:
            return True
        path = str(entry.key)
        try:
            if stamped_state(stamp_of(path, "")) == stamped_state(entry.stamp):
                return True
            if digest_of(path) == sketch_of(self._database, entry.id, encode_key(path))[0]:
                return True
        except (OSError, ValueError):
            pass
        self.stale.append(path)
        return False
