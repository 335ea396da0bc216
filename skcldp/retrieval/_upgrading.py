"""Entries that have no sketch: telling of them, and choosing the files to read again."""

import os
import shlex
import subprocess

from ._database import Database
from ._drives import Drives, stamped_mount
from ._sketch_rows import COLUMNS, Scan
from ._store import Store


def upgrade_command(path: object) -> str:
    words = ["skcldp", "upgrade", "-i", str(path)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def check_sketches(database: Database, scan: Scan) -> str | None:
    """Return a warning if a scan had to leave entries out. If that was all of them, raise it."""
    if not (lacking := len(scan.lacking) + scan.unread):
        return None
    message = (
        f"{database} lacks what find and duplicates need for {lacking:,} of its images, which are "
        f"from an older release or damaged; run `{upgrade_command(database.path)}`"
    )
    if not all(entry.stamp for entry in scan.lacking):
        message += ", and add its arrays again"
    if not scan.found:
        raise ValueError(message)
    return message


def files_to_sketch(store: Store) -> tuple[list[str], int]:
    """Return the existing files that have no sound sketch, and how many other entries have none."""
    records = list(store.records())  # This repairs damaged pages first.
    scan = Scan(store.database, COLUMNS)
    sound = {entry.id for batch in scan for entry in batch}
    lacking = [record for record in reversed(records) if record.id not in sound]
    drives, files = Drives(store), []
    for record in lacking:
        mount = stamped_mount(record.key, record.stamp)
        # Another card may have a file of the same name.
        if mount and os.path.isfile(str(record.key)) and drives.is_at(mount, record.drive):
            files.append(str(record.key))
    return files, len(lacking) - len(files)
