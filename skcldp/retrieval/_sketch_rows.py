"""Sketches as rows of an index file. doc/index-format.md specifies their bytes.

Each column has a checksum of its own, so that a query reads only what it needs.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ._database import DamagedError, Database
from ._entries import decode_key, key_bytes
from ._format import has_sketches_table
from ._reading import Pager, count_rows
from ._results import Key
from ._sketch import Sketch

COLUMNS = ("digest", *Sketch._fields)
SELECT_SKETCH = f"SELECT {', '.join(COLUMNS)} FROM skcldp_sketches WHERE id = ?"
INSERT_SKETCH = "REPLACE INTO skcldp_sketches VALUES (?, ?, ?, ?, ?)"

# Rows in one transaction. Their windows, as floats, stay in the processor's cache.
_BATCH_ROWS = 64
_CHECKSUM_BYTES = 4


def _checksum(key: bytes | int, value: bytes) -> bytes:
    # With the key in it, damage cannot give one picture's sketch to another.
    checksum = zlib.crc32(value, zlib.crc32(key_bytes(key)))
    return checksum.to_bytes(_CHECKSUM_BYTES, "little")


def _checked(key: Any, stored: Any) -> bytes | None:
    """Return a column without its checksum, or None if it is missing or damaged."""
    if type(key) not in (bytes, int) or type(stored) is not bytes:
        return None
    value = stored[:-_CHECKSUM_BYTES]
    return value if stored[-_CHECKSUM_BYTES:] == _checksum(key, value) else None


def write_sketch(
    connection: sqlite3.Connection, row_id: int, key: bytes | int, digest: bytes, sketch: Sketch
) -> None:
    values = (value + _checksum(key, value) for value in (digest, *sketch))
    connection.execute(INSERT_SKETCH, (row_id, *values))


def read_sketch(
    connection: sqlite3.Connection, row_id: int, key: object
) -> tuple[bytes, Sketch | None]:
    """Return an entry's digest and sketch, or neither if any of it is missing or damaged."""
    row = connection.execute(SELECT_SKETCH, [row_id]).fetchone() or [None]
    values = [value for stored in row if (value := _checked(key, stored)) is not None]
    return (values[0], Sketch(*values[1:])) if len(values) == len(COLUMNS) else (b"", None)


def sketch_of(database: Database, row_id: int, key: object) -> tuple[bytes, Sketch | None]:
    """Do `read_sketch` in any file, and change nothing."""
    try:
        with database.transaction() as connection:
            if has_sketches_table(connection):
                return read_sketch(connection, row_id, key)
    except DamagedError:
        pass
    return b"", None


def is_removed(database: Database, row_id: int) -> bool:
    """Tell whether an entry has been removed or replaced, as it may be during a query."""
    try:
        return not database.fetch("SELECT 1 FROM images WHERE id = ?", [row_id])
    except DamagedError:
        return False


class Sketched(NamedTuple):
    """An entry, with one column of its sketch."""

    id: int
    key: Key
    stamp: str
    value: bytes


class Scan:
    """One pass over the sketches of an index, in short transactions. It never changes the file.

    An entry that is replaced meanwhile may be met twice.

    Attributes
    ----------
    found : int
        How many entries have had all the wanted columns, undamaged.
    lacking : list of Sketched
        Those that have not.
    unread : int
        How many more could not be reached for damage. It is known at the end.
    """

    def __init__(self, database: Database, columns: Sequence[str]) -> None:
        self.found = self.unread = 0
        self.lacking: list[Sketched] = []
        self._database = database
        self._columns = columns

    def __iter__(self) -> Iterator[list[Sketched]]:
        """Yield the sound entries in batches, each with the first of the columns."""
        database, state = self._database, self._database.state()
        with database.transaction() as connection:
            source = "NULL FROM images"
            if has_sketches_table(connection):
                tables = "images LEFT JOIN skcldp_sketches USING (id)"
                source = f"{', '.join(self._columns)} FROM {tables}"
        pager = Pager(database, f"SELECT id, key, stamp, {source}", _BATCH_ROWS)
        seen = set()
        for rows in pager.read():
            batch: list[Sketched] = []
            for row_id, stored, stamp, *columns in rows:
                values = [_checked(stored, column) for column in columns]
                if (key := decode_key(stored)) is not None and row_id not in seen:
                    seen.add(row_id)
                    entry = Sketched(row_id, key, str(stamp), values[0] or b"")
                    (self.lacking if None in values else batch).append(entry)
            self.found += len(batch)
            if batch:
                yield batch
        try:
            # Unless somebody wrote meanwhile, every row must now be accounted for.
            short = count_rows(database) - len(seen)
            self.unread = max(short if database.state() == state else 0, pager.broken)
        except DamagedError:
            self.unread = int(pager.broken or database.lenient)
