"""Opening files, compressed or not, and turning what goes wrong into an InputError."""

from __future__ import annotations

import csv
import io
import itertools
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen.core.errors import InputError, private
from reportgen.inputs.tables import limits

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}  # those that Arrow has
HEAD_CHARACTERS = 1 << 21
_DAMAGE = (OSError, ValueError, EOFError, csv.Error, pa.ArrowException, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def open_bytes(path: Path) -> Any:
    """A stream that unpacks only as much as is read."""
    suffix = path.suffix.lower()
    if suffix == ".xz":
        return lzma.open(path)
    if suffix == ".zip":
        return _open_only_member(path)
    return pa.input_stream(path, compression=_CODECS.get(suffix))


def open_for_arrow(path: Path) -> pa.NativeFile:
    """For a file whose size was checked. Arrow's threads can hang at exit if they read from a Python stream."""
    stream = open_bytes(path)
    if isinstance(stream, pa.NativeFile):
        return stream
    with stream:
        return pa.BufferReader(stream.read())


def check_archive(path: Path, name: str) -> None:
    """For the formats that are zip files inside, whose directory gives the unpacked sizes."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size, name)


def _open_only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.filename.startswith("__MACOSX") and not m.is_dir()]
        if len(members) != 1:
            raise InputError(f"{path.name} holds {len(members)} files, not one table. Unpack it first.")
        if members[0].compress_type != zipfile.ZIP_DEFLATED:  # zipfile unpacks the others without a bound
            limits.check_unpacked(members[0].file_size, path.stat().st_size, path.name, "unpacked bytes at once")
        try:
            return archive.open(members[0])
        except RuntimeError as error:
            raise InputError(f"{path.name} is encrypted, or packed in a rare way. Unpack it first.") from error


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16.") from None


def as_text(stream: Any, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, encoding=encoding, newline="")


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    check_encoding(encoding)
    return as_text(open_bytes(path), encoding)


def lines_of(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    """Refuses a line past the limit without reading to its end."""
    most = limits.MOST["bytes in a row"]
    while line := text.readline(most + 1):
        if len(line) > most:
            limits.check_line(len(line), name)
        yield line


def text_head(path: Path, name: str, encoding: str, lines: int) -> list[str]:
    """The first lines, or fewer where they are long."""
    head, size = [], 0
    with open_text(path, encoding) as text:
        for line in itertools.islice(lines_of(text, name), lines):
            head.append(line)
            size += len(line)
            if len(head) >= 5 and size > HEAD_CHARACTERS:
                break
    if head and "\0" in head[0]:
        raise _not_text(name, encoding)
    return [line.removeprefix("\ufeff") for line in head[:1]] + head[1:]


@contextmanager
def reading(name: str, encoding: str) -> Iterator[None]:
    """Reports what libraries raise on a damaged file, without the file's absolute path."""
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be read. Flatten it.") from None
    except UnicodeError as error:
        raise _not_text(name, encoding) from error
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{name} cannot be opened: it is missing, or not yours to read. Check the path.") from error
    except MemoryError:
        raise  # Arrow's is also an ArrowException, but says nothing against the file
    except _DAMAGE as error:
        if "straddl" in str(error) or "field limit" in str(error):
            raise limits.long_row(name) from error
        if "invalid UTF8" in str(error):
            raise _not_text(name, encoding) from error
        cause = str(error).rpartition("': ")[2].splitlines()[0][:200].rstrip(".") if str(error) else "no detail"
        detail = private(f" ({cause})", "")
        raise InputError(
            f"{name} is cut short, corrupt or not in the format that its name says{detail}. Write it again."
        ) from error


def _not_text(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is not {encoding} text. Name its encoding with --encoding: Excel on Windows writes cp1252, "
        "and its “Unicode text” and PowerShell write utf-16."
    )
