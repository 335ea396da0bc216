"""The commands that keep an index. Each returns its exit code."""

import json
import os
import warnings
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..retrieval import ImageIndex, default_recipe, paper_recipe
from ..retrieval._inventory import take_inventory
from ..retrieval._report import PICTURE_ENDINGS, list_endings
from ..retrieval._upgrading import upgrade_command
from .printing import SOME_UNREADABLE, in_bytes, remark, say

# Endings that are listed in the summary, beside those of pictures: about a line of them.
_MOST_ENDINGS = 10
# Folders that `info` lists: about a screen of them.
_MOST_FOLDERS = 20


@contextmanager
def warnings_as_lines() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = remark  # type: ignore[assignment]
        warnings.filterwarnings("always", "the index ")
        warnings.filterwarnings("ignore", "passed over")  # The summary has them.
        yield


def passed_over(counts: Mapping[str, int]) -> str:
    commonest = list(counts)[:_MOST_ENDINGS]
    shown = {e: n for e, n in counts.items() if e in commonest or e in PICTURE_ENDINGS}
    rest = sum(counts.values()) - sum(shown.values())
    return f"passed over by their ending: {list_endings(shown)}" + f", {rest} other" * bool(rest)


def index(options: Namespace) -> int:
    for folder in options.folders:
        os.stat(folder)  # Before pruning, in case its drive is not connected.
    recipes = {"default": default_recipe, "paper": paper_recipe}
    recipe = recipes[options.recipe]() if options.recipe else None

    with warnings_as_lines(), ImageIndex(options.index, recipe) as images:
        report = images.add(options.folders, workers=options.workers, on_error=remark)
        others = [passed_over(report.passed_over)] if report.passed_over else []
        pruned = sum(len(images.prune(folder)) for folder in options.folders if options.prune)
        if not any(report) and not pruned:
            folders = ", ".join(map(repr, options.folders))
            raise ValueError("; ".join([f"no images in {folders}", *others]))
        say(
            f"{report.added} added, {report.unchanged} unchanged, {len(report.failed)} unreadable, "
            f"{pruned} pruned; {len(images)} in {options.index}"
        )
        if report.moved:
            say(f"{report.moved} of the unchanged had moved, and are now under their new paths")
        for line in others:
            say(line)
    return SOME_UNREADABLE if report.failed else 0


def open_existing(path: str) -> ImageIndex:
    if not os.path.exists(path):
        raise ValueError(f"there is no index {path!r}; run `skcldp index FOLDER`, or pass --index")
    return ImageIndex(path, preload=False)


def remove(options: Namespace) -> int:
    with open_existing(options.index) as images:
        removed = 0
        for path in options.paths:
            if path in images:
                images.remove(path)
                removed += 1
            else:
                removed += len(images.remove_folder(path))
        if not removed:
            raise ValueError(f"the index has nothing from {', '.join(map(repr, options.paths))}")
        say(f"{removed} removed; {len(images)} in {options.index}")
    return 0


def upgrade(options: Namespace) -> int:
    with warnings_as_lines(), open_existing(options.index) as images:
        report = images.upgrade(workers=options.workers, on_error=remark)
        say(
            f"{report.added} upgraded, {report.unchanged} not found, {len(report.failed)} "
            f"unreadable; {len(images)} in {options.index}"
        )
    if report.unchanged:
        say("those not found are kept for search; index their folders or add their arrays again")
    return SOME_UNREADABLE if report.failed else 0


def info(options: Namespace) -> int:
    with open_existing(options.index) as images:
        facts = take_inventory(images)
        command = upgrade_command(images.path)
    if options.json:
        print(json.dumps(facts, indent=2))
        return 0
    say(f"{facts['path']}: format {facts['format']}, {in_bytes(facts['bytes'])}")
    say(f"recipe: {facts['recipe']}")
    say("images: {images}, of which {files} are files and {arrays} arrays".format_map(facts))
    if facts["missing"]:
        say(f"not found: {facts['missing']}; index their new place, or index with --prune")
    if facts["need_upgrade"]:
        say(f"not ready for find and duplicates: {facts['need_upgrade']}; run `{command}`")
    folders = list(facts["folders"].items())
    for folder, count in folders[:_MOST_FOLDERS]:
        say(f"{count:8}  {folder}")
    if rest := folders[_MOST_FOLDERS:]:
        say(f"{sum(count for _, count in rest):8}  in {len(rest)} more folders")
    return 0
