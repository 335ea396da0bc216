"""The commands that ask an index a question. Each returns its exit code."""

import json
import os
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..io import find_images
from ..retrieval import ImageIndex
from ..retrieval._inventory import look_up
from ..retrieval._results import Key
from .index_arguments import DEFAULT_INDEX
from .indexing import open_existing, passed_over, warnings_as_lines
from .outputs import check_output
from .page import Card, write_page
from .printing import SOME_UNREADABLE, in_bytes, remark, say


def search(options: Namespace) -> int:
    return _ask(options, ImageIndex.search_many, "Images like each query")


def find(options: Namespace) -> int:
    return _ask(options, ImageIndex.find_many, "Images that hold each swatch")


def _ask(options: Namespace, method: Callable[..., list[Any]], title: str) -> int:
    queries = [query for name in options.queries for query in _files_of(name)]
    several = queries != options.queries[:1]
    sheet = options.plot
    if sheet is not None:
        sheet += "" if os.path.splitext(sheet)[1] else ".png"
        if len(queries) > 1:
            raise ValueError(f"--plot shows one query, got {len(queries)}; use --html for several")
    with warnings_as_lines(), open_existing(options.index) as images:
        for option, output in (("--plot", sheet), ("--html", options.html)):
            if output is not None:
                check_output(option, output, [*queries, str(images.path)], images)
        results = method(images, queries, options.k, workers=options.workers)
        answers = list(zip(queries, results, strict=True))
        if sheet is not None:
            _save_sheet(queries[0], results[0], sheet)
        if options.html is not None:
            sections = [(query, _cards(query, matches)) for query, matches in answers]
            write_page(options.html, title, sections, images)
    if options.json:
        rows = [
            ({"query": query} if several else {})
            | match._asdict()
            | ({"missing": True} if match.missing else {})
            for query, matches in answers
            for match in matches
        ]
        print(json.dumps(rows, indent=2))
        return 0
    for number, (query, matches) in enumerate(answers):
        for line in [""] * bool(number) + [f"{query}:"] * several:
            say(line)
        _print_table(matches, boxes=method is ImageIndex.find_many)
    return 0


def _files_of(name: str) -> list[str]:
    if not os.path.isdir(name):
        return [name]
    if not (files := find_images(name)):
        raise ValueError(f"no images in {name!r}")
    return list(map(str, files))


def _print_table(matches: Sequence[Any], *, boxes: bool) -> None:
    say(f"rank  distance  {'   top   left bottom  right  ' * boxes}image")
    for rank, match in enumerate(matches, 1):
        box = "{:6} {:6} {:6} {:6}  ".format(*match.box) if boxes else ""
        say(f"{rank:4}  {match.distance:8.4f}  {box}{match.key}{'  (not found)' * match.missing}")


def _cards(query: str, matches: Sequence[Any]) -> list[Card]:
    return [Card(query, "Query", is_query=True)] + [
        Card(match.key, f"{rank}: distance {match.distance:.3f}", getattr(match, "box", None))
        for rank, match in enumerate(matches, 1)
    ]


def _save_sheet(query: str, matches: Sequence[Any], path: str) -> None:
    os.environ["MPLBACKEND"] = "agg"  # No window is wanted, and there may be no display.
    from ..plot import plot_matches

    plot_matches(query, matches)[0].figure.savefig(path)


@contextmanager
def _index_for(folders: Sequence[str], path: str | None) -> Iterator[ImageIndex]:
    """Open the index that is named or meant, or else one that lasts for this command."""
    with tempfile.TemporaryDirectory() as scratch:
        if folders:
            images = ImageIndex(path or os.path.join(scratch, "index"))
        else:
            images = open_existing(path or DEFAULT_INDEX)
        with images:
            yield images


def duplicates(options: Namespace) -> int:
    folders = [folder for folder in (options.folder, options.other) if folder is not None]
    for folder in folders:
        os.listdir(folder)  # A mistyped one is an error, before the other is read.
    with warnings_as_lines(), _index_for(folders, options.index) as images:
        if options.html is not None:
            check_output("--html", options.html, [str(images.path)], images)
        report = images.add(folders, workers=options.workers, on_error=remark)
        if report.passed_over:
            remark(passed_over(report.passed_over))
        if folders and not len(images):
            raise ValueError(f"no images in {', '.join(map(repr, folders))}")
        groups = images.duplicates(*folders)
        count = f"{len(groups):,} group{'s' * (len(groups) != 1)} of copies"
        summary = f"{count}, with {sum(map(len, groups)):,} images"
        if options.html is not None:
            sections = [
                (f"Group {number}", [Card(key, _name(key) + _link_note(key)) for key in group])
                for number, group in enumerate(groups, 1)
            ]
            write_page(options.html, summary, sections, images)
        if options.json:
            print(json.dumps(groups, indent=2))
        else:
            for group in groups:
                for line in [*(_line(images, key) for key in group), ""]:
                    say(line)
            say(summary)
    return SOME_UNREADABLE if report.failed else 0


def _name(key: Key) -> str:
    return os.path.basename(str(key))


def _link_note(key: Key) -> str:
    # Whoever deletes the file that a link leads to has no copy left.
    return "  (link)" if isinstance(key, str) and os.path.islink(key) else ""


def _line(images: ImageIndex, key: Key) -> str:
    is_file, sketch = look_up(images, key)
    pixels = "{1} x {0}".format(*sketch.shape) if sketch else ""
    size = in_bytes(os.path.getsize(key)) if is_file else "array"
    return f"{pixels:>13}  {size:>8}  {key}{_link_note(key)}"
