"""What `ImageIndex.add` tells its caller."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from .._tuples import types_as_written
from ._results import Key

#: Endings of files that surely hold a picture, in a format that is not read.
PICTURE_ENDINGS = frozenset(
    f".{ending}"
    for group in (
        # Cameras' raw files
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl",
        "sr2 srf srw x3f",
        # Drawing programs, and rarer formats of photographs
        "afphoto bpg dds emf eps exr hdr icns ico jps jxr kra ora pam pct pfm pict psb psd sgi svg",
        "wdp wmf xbm xcf xpm",
        # Microscopes, scanners, telescopes and satellites
        "czi dcm dicom dm3 dm4 ecw fit fits fts gtiff ims lif mrc mrxs nd2 ndpi nii nrrd",
        "ntf oib oir scn sid stk vsi zvi",
    )
    for ending in group.split()
)


@types_as_written
class _Outcome(NamedTuple):
    added: int
    unchanged: int
    failed: dict[Key, str]


class AddReport(_Outcome):
    """What `ImageIndex.add` did. It unpacks and compares as ``(added, unchanged, failed)``.

    Attributes
    ----------
    added : int
        Images that were new, or had changed and were indexed again.
    unchanged : int
        Files whose content the index already had, at the same path or at one that they have left.
    failed : dict
        For each file or subfolder that could not be read, a message with its name and the cause.
    moved : int
        How many of the unchanged files had been moved or renamed.
    passed_over : dict
        How many files in the folders were not tried, by their ending in lower case, commonest
        first: ``{".nef": 12, ".txt": 1}``.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.retrieval import ImageIndex
    >>> report = ImageIndex().add(data.coffee(), key="coffee")
    >>> report, report.passed_over
    (AddReport(added=1, unchanged=0, failed={}), {})
    """

    moved = 0
    passed_over: Mapping[str, int] = MappingProxyType({})


def count_endings(files: Iterable[str]) -> dict[str, int]:
    endings = sorted(os.path.splitext(file)[1].lower() for file in files)
    return dict(Counter(endings).most_common())


def warn_of_pictures(passed_over: Mapping[str, int]) -> None:
    pictures = {ending: n for ending, n in passed_over.items() if ending in PICTURE_ENDINGS}
    if pictures:
        warnings.warn(
            f"passed over pictures in formats that are not indexed: {list_endings(pictures)}; "
            "convert them, or add their pixels as arrays",
            stacklevel=3,
        )


def list_endings(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {ending or 'with no ending'}" for ending, count in counts.items())
