"""Which file, frame or array holds which part of a run."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from reportgen.core.errors import InputError
from reportgen.core.run import SPLIT_NAMES
from reportgen.core.saved_runs import current
from reportgen.core.settings import Settings, did_you_mean
from reportgen.core.split_words import split_of
from reportgen.core.table_files import format_suffix, is_table_file, stem
from reportgen.inputs import names
from reportgen.inputs.layout import archives
from reportgen.inputs.layout.file_names import NAME_LISTS, Key, key_of, mentions_test
from reportgen.inputs.layout.parts import ARRAY_KINDS, EXAMPLE_KINDS, Part, Parts, both
from reportgen.inputs.records import side_tables
from reportgen.inputs.records.metric_names import higher_is_better
from reportgen.inputs.tables.numpy_files import shapes_in
from reportgen.inputs.tables.table import read_header
from reportgen.wording import listing

_NO_PARTS = (".", "~$", "_", "reportgen-schema.json")
PARAMS_FILE = "params.json"
LOG_DEPTH = 4  # runs/classify/train/results.csv
CROWDED = 200  # a subfolder with more entries holds data, not logs


def discover(source: Any, settings: Settings) -> Parts:
    parts = _find(source, settings)
    _add_class_names(parts)
    if settings.seal_test:
        _seal_loose_names(parts)
    return parts


def _find(source: Any, settings: Settings) -> Parts:
    if isinstance(source, Mapping):
        return _from_mapping(source, settings)
    if not isinstance(source, str | os.PathLike):
        return _lone(Part("the table", source), "model", settings)
    path = Path(source)
    if not current(path).exists():
        near = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"{source} does not exist.{did_you_mean(path.name, near)} Point at a table or a run's folder.")
    path = Path(os.path.abspath(path))
    if path.is_dir() and not is_table_file(current(path)):
        return replace(_from_folder(current(path), settings), name=path.name or "model", folder=path)
    return replace(_lone(Part(path.name, current(path)), stem(path), settings), folder=path.parent)


def _add_class_names(parts: Parts) -> None:
    for archive in [part for (_, kind), part in parts.found.items() if kind == "table" and part.is_array]:
        if (None, "classes") not in parts.found and (found := archives.class_names(archive.value)):
            path, classes = found
            name = PurePosixPath(archive.name).with_name(path.name).as_posix()
            parts.add((None, "classes"), Part(name, path, tuple(classes)))


def _is_lone_array(part: Part, settings: Settings) -> bool:
    """An archive that holds the labels with the predictions counts as a table."""
    return part.is_array and not (isinstance(part.value, Path) and archives.holds_examples(part.value, settings))


def _seal_loose_names(parts: Parts) -> None:
    """`final_test_preds.csv` does not say enough to choose the split, but enough to keep the seal."""
    unnamed = {kind: part for (split, kind), part in parts.found.items() if split is None and kind in EXAMPLE_KINDS}
    if any(isinstance(part.value, Path) and mentions_test(part.value) for part in unnamed.values()):
        for kind in unnamed:
            parts.add(("test", kind), parts.found.pop((None, kind)))


def _from_mapping(source: Mapping[Any, Any], settings: Settings) -> Parts:
    parts = Parts()
    for title, value in source.items():
        if value is None:
            continue
        is_path = isinstance(value, str | os.PathLike)
        part = Part(Path(value).name, current(Path(value))) if is_path else Part(str(title), value)
        keyed = key_of(str(title), _is_lone_array(part, settings))
        if title == "params":
            parts.params = part
        elif kind := side_tables.kind_of_name(str(title)):
            parts.side[kind].append(part)
        elif keyed and keyed[1]:
            parts.add(keyed[0], part)
        elif split_of(str(title)):
            raise InputError(f"{title!r} is a {type(value).__name__}, not a table. Pass a frame or a path.")
        else:
            known = [*SPLIT_NAMES, "predictions", "features", "coefficients", "classes", "params", *side_tables.KINDS]
            raise InputError(
                f"{title!r} is not a part of a run.{did_you_mean(str(title), known)} The parts are {', '.join(known)}, "
                "and a split's name followed by _features, _labels, _probs, _logits or _embeddings."
            )
    if not parts.has_examples() and not parts.side:
        raise InputError("The run holds no predictions. Pass at least one split, such as {'val': frame}.")
    return parts


def _lone(part: Part, title: str, settings: Settings) -> Parts:
    parts = Parts(title)
    if _is_lone_array(part, settings):
        given = part.name if isinstance(part.value, Path) else f"A {type(part.value).__name__}"
        raise InputError(
            f"{given} is not a table. Pass a frame, a table's path, or a folder that holds "
            "val_labels.npy with val_probs.npy."
        )
    header = partial(_header, part, settings)
    kind = side_tables.kind_of_file(part.value, header) if isinstance(part.value, Path) else None
    if not kind and not (settings.label or settings.prediction or settings.score):
        kind = side_tables.kind_of_columns(header())
    if kind:
        parts.side[kind].append(part)
    else:
        keyed = key_of(title, _is_lone_array(part, settings))
        parts.add((keyed[0][0] if keyed and keyed[1] else None, "table"), part)
    return parts


def _from_folder(folder: Path, settings: Settings) -> Parts:
    parts = Parts()
    loose: list[tuple[Key, Part]] = []
    unnamed: list[Part] = []
    for path in files_in(folder, LOG_DEPTH):
        part = Part(path.relative_to(folder).as_posix(), path)
        title = f"{path.parent.relative_to(folder).as_posix()}/{stem(path)}"
        keyed = key_of(title, _is_lone_array(part, settings)) if _is_readable(part, title) else None
        if keyed and keyed[0][1] == "embeddings" and _holds_predictions(_header(part, settings), settings):
            keyed = None  # val_with_embeddings.parquet
        if part.name == PARAMS_FILE:
            parts.params = part
        elif kind := side_tables.kind_of_file(Path(folder.name, part.name), partial(_header, part, settings)):
            parts.side[kind].append(part)
        elif keyed and _is_summary(part, title, settings):
            continue
        elif keyed and keyed[1]:
            parts.add(keyed[0], part)
        elif path.parent == folder and keyed and (_is_lone_array(part, settings) or keyed[0][1] == "coefficients"):
            loose.append((keyed[0], part))
        elif path.parent == folder and (is_table_file(path) or archives.holds_examples(path, settings)):
            unnamed.append(part)
    _add_by_columns(parts, unnamed, loose, settings)
    _pair_with_labels(parts)
    if parts.has_examples():
        return parts
    # A configuration or a report beside the only table does not make two.
    unnamed = [part for part in unnamed if format_suffix(part.value) != ".json"] or unnamed
    if len(unnamed) == 1 and not parts.side:
        parts.add((None, "table"), unnamed[0])
    elif not parts.side:
        raise _no_run(folder, unnamed)
    return parts


def _add_by_columns(parts: Parts, unnamed: list[Part], loose: list[tuple[Key, Part]], settings: Settings) -> None:
    """Files whose names do not settle what they hold count only where no file's name does."""
    named, named_sides, has_examples = set(parts.found), set(parts.side), parts.has_examples()
    tables = []
    for part in unnamed:
        columns = _header(part, settings)
        if kind := side_tables.kind_of_columns(columns):
            if kind not in named_sides:
                parts.side[kind].append(part)
        elif _holds_predictions(columns, settings):
            keyed = key_of(stem(part.value), _is_lone_array(part, settings))
            tables.append((keyed[0][0] if keyed else None, part))
    for split, part in tables:
        if not has_examples:
            loose.append(((split if len(tables) > 1 else None, "table"), part))
        elif split and (None, "table") not in named:
            loose.append(((split, "table"), part))
    taken = {split for split, kind in named if kind == "table"}
    for key, part in loose:
        if key not in named and not (key[1] in ARRAY_KINDS and (key[0] in taken or (has_examples and not key[0]))):
            parts.add(key, part)


def _pair_with_labels(parts: Parts) -> None:
    """y_pred.npy names no split, but belongs with y_test.npy."""
    outputs = {split for split, kind in parts.found if kind in ("table", "predictions", "probs", "logits")}
    waiting = {split for split, kind in parts.found if kind == "labels" and split != "train"} - outputs
    if len(waiting) == 1 and (None, "labels") not in parts.found:
        split = waiting.pop()
        for kind in EXAMPLE_KINDS:
            if part := parts.found.pop((None, kind), None):
                parts.add((split, kind), part)


def _is_summary(part: Part, title: str, settings: Settings) -> bool:
    """cv_scores.csv and test_scores.csv hold a figure per fold or model as often as a score per example."""
    if part.is_array or not {"score", "scores"} & set(names.normal(title).split("_")):
        return False
    columns = _header(part, settings)
    labelled = any(column == settings.label or names.matches(column, names.LABEL) for column in columns)
    return not labelled and any(higher_is_better(column) is not None for column in columns)


def _holds_predictions(columns: tuple[str, ...], settings: Settings) -> bool:
    outputs = (*names.PREDICTION, *names.SCORE, names.DERIVED, names.PROBABILITY)
    labelled = any(column == settings.label or names.matches(column, names.LABEL) for column in columns)
    return labelled and any(c in (settings.prediction, settings.score) or names.matches(c, outputs) for c in columns)


def _header(part: Part, settings: Settings) -> tuple[str, ...]:
    try:
        if part.is_array:
            return tuple(shapes_in(part.value, part.name))
        return read_header(part.value, part.name, settings)
    except InputError:
        return ()  # an unrelated file may be anything; the run's own table is read again, and then reports its fault


def files_in(folder: Path, depth: int) -> Iterator[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith(_NO_PARTS))
    if depth < LOG_DEPTH and len(entries) > CROWDED:
        return
    for path in entries:
        if _is_image(path.name) or (path.is_dir() and (not os.access(path, os.R_OK) or _holds_only_images(path))):
            continue
        if path.is_file() or (path.is_dir() and is_table_file(path)):
            yield path
        elif path.is_dir() and depth > 1:
            yield from files_in(path, depth - 1)


def _is_image(name: str) -> bool:
    return name.lower().endswith(names.IMAGE_SUFFIXES)


def _holds_only_images(folder: Path) -> bool:
    """Or is crowded with them. Looking at each of a data set's files would take longer than the report."""
    with os.scandir(folder) as entries:
        return all(_is_image(entry.name) for entry in islice(entries, CROWDED + 1))


def _is_readable(part: Part, title: str) -> bool:
    if names.normal(title) in NAME_LISTS:
        return format_suffix(part.value) == ".txt"
    # test.json or eval.json is as likely to hold metrics as rows, so its columns decide.
    return part.is_array or (is_table_file(part.value) and format_suffix(part.value) != ".json")


def _no_run(folder: Path, unnamed: list[Part]) -> InputError:
    if len(unnamed) > 1:
        return both(listing([part.name for part in unnamed[:-1]]).replace(" and ", ", "), unnamed[-1].name)
    inner = sorted({p.relative_to(folder).parts[0] for p in files_in(folder, LOG_DEPTH) if is_table_file(p)})
    inner = [name for name in inner if (folder / name).is_dir()]
    remedy = (
        f"There are tables in {listing([name + '/' for name in inner])}: point at the one run that you mean."
        if inner
        else "Save the labels and predictions in it as val.csv."
    )
    return InputError(f"The folder {folder.name} holds no predictions, history, search or annotations. {remedy}")
