"""Which runs `compare` was given, and what each is called."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.comparing.stored import is_report
from reportgen.core.errors import InputError
from reportgen.core.paths import PathHider
from reportgen.core.report import Report
from reportgen.core.settings import Settings
from reportgen.core.split_words import split_of
from reportgen.core.table_files import format_suffix, is_table_file, stem
from reportgen.inputs.layout.discovery import LOG_DEPTH, discover, files_in
from reportgen.inputs.layout.file_names import key_of
from reportgen.wording import listing, natural_order, quote


@dataclass(frozen=True)
class Sources:
    named: dict[str, Any]  # in the order of the runs; each is what `build` takes, a report, or a JSON report's path
    title: str = ""
    notes: Sequence[str] = field(default_factory=list)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def as_list(runs: Any) -> list[Any]:
    if isinstance(runs, Mapping):
        return list(runs.values())
    is_one = is_path(runs) or hasattr(type(runs), "columns") or not isinstance(runs, Iterable)
    return [runs] if is_one else list(runs)


def home_of(given: Sequence[Any]) -> Path | None:
    """The folder whose reportgen.toml speaks for all the runs."""
    if not given or not all(map(is_path, given)):
        return None
    paths = [Path(os.path.abspath(each)) for each in given]
    if len(paths) == 1:
        return paths[0]
    return paths[0].parent if len({path.parent for path in paths}) == 1 else None


def find_sources(runs: Any, given: Sequence[Any], settings: Settings) -> Sources:
    """`given` is `runs` as a list."""
    if isinstance(runs, Mapping):
        if runs and all(split_of(str(key)) for key in runs):  # one run's splits, which may hold several models
            return Sources({"model": runs})
        return Sources(dict(zip(distinct([*map(str, runs)]), given, strict=True)))
    if len(given) == 1 and is_path(given[0]):
        path = Path(os.path.abspath(given[0]))
        return (path.is_dir() and _in_folder(path, settings)) or Sources({_name(path): given[0]}, _name(path))
    named = dict(zip(distinct(_names(given)), given, strict=True))
    if all(map(is_path, given)) and list(named) == sorted(named):  # as a shell lists them: 1, 10, 2
        named = _in_order(named)
    return Sources(named)


def distinct(names: Sequence[str]) -> list[str]:
    names = [*map(PathHider(), names)]
    counts, seen, result = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        result.append(name if counts[name] == 1 else f"{name} ({seen[name]})")
    return result


def _name(path: Path) -> str:
    return path.name if path.is_dir() else stem(path)


def _names(given: Sequence[Any]) -> list[str]:
    paths = {place: Path(os.path.abspath(each)) for place, each in enumerate(given) if is_path(each)}
    names = {place: _name(path) for place, path in paths.items()}
    # a/val.csv and b/val.csv go by the nearest folders that tell them apart.
    for name in {name for name, count in Counter(names.values()).items() if count > 1}:
        alike = [place for place in names if names[place] == name]
        for folders in zip(*(paths[place].parents for place in alike), strict=False):
            if len({folder.name for folder in folders}) == len(alike):
                names |= {place: folder.name for place, folder in zip(alike, folders, strict=True)}
                break
    names |= {place: each.title for place, each in enumerate(given) if isinstance(each, Report)}
    return [names.get(place, f"run {place + 1}") for place in range(len(given))]


def _in_order(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: named[name] for name in sorted(named, key=natural_order)}


def _in_folder(folder: Path, settings: Settings) -> Sources | None:
    """None where the folder is one run."""
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "_", "~$"))]
    folders = [path for path in entries if path.is_dir() and not _names_a_part(path)]
    named: dict[str, Any] = {path.name: path for path in folders if _holds_run(path, settings)}
    files = _by_model([path for path in entries if path.is_file() and _is_run_file(path, settings)])
    passed_over = [quote(path.name) for path in folders if path.name not in named]
    notes = [f"Passed over, as no predictions were found there: {listing(passed_over, 12)}."] if passed_over else []
    if len(named) < 2:
        named = files | named
    elif files:
        notes.append(
            f"The runs are the folders, so these files were not compared: {listing([*map(quote, files)], 12)}."
        )
    return Sources(_in_order(named), folder.name, notes) if len(named) > 1 else None


def _names_a_part(path: Path) -> bool:
    """As `val`, `predictions.csv` and `test_labels.csv` do."""
    keyed = key_of(_name(path), is_array=False)
    return bool(keyed and keyed[1])


def _holds_run(folder: Path, settings: Settings) -> bool:
    try:
        return discover(folder, settings).has_examples()
    except InputError:
        # Tables that cannot be sorted out are a fault to report, which reading the run does.
        return any(is_table_file(path) and format_suffix(path) != ".json" for path in files_in(folder, LOG_DEPTH))


def _is_run_file(path: Path, settings: Settings) -> bool:
    if not is_table_file(path) or _names_a_part(path):
        return False
    if format_suffix(path) == ".json":
        return is_report(path)
    with suppress(InputError):  # reading the run reports that
        return discover(path, settings).has_examples()
    return True


def _by_model(files: Sequence[Path]) -> dict[str, Any]:
    """`forest_val.csv` and `forest_test.csv` are one run."""
    models: dict[str, list[tuple[str | None, Path]]] = defaultdict(list)
    for path in files:
        words = re.split(r"(?=[-_. ])", stem(path))
        split = next(filter(None, map(split_of, words)), None)
        models["".join(word for word in words if not split_of(word)).strip("-_. ")].append((split, path))
    named: list[tuple[str, Any]] = []
    for model, tables in models.items():
        by_split = dict(tables)
        if len(by_split) == len(tables) > 1 and None not in by_split:
            named.append((model, by_split))
        else:
            named += [(stem(path), path) for _, path in tables]
    return dict(zip(distinct([name for name, _ in named]), (source for _, source in named), strict=True))
