"""Opening files, compressed or not, and turning what goes wrong into an InputError."""

from __future__ import annotations

import io
import itertools
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from reportgen.core.errors import InputError, private
from reportgen.core.table_files import format_suffix, stem  # noqa: F401

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": None, ".zip": None}
HEAD_CHARACTERS = 1 << 21


def open_bytes(path: Path) -> pa.NativeFile:
    suffix = path.suffix.lower()
    if suffix == ".xz":
        return pa.BufferReader(lzma.decompress(path.read_bytes()))
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX") and name[-1] != "/"]
            if len(members) != 1:
                raise InputError(f"{path.name} holds {len(members)} files, not one table. Unpack it first.")
            return pa.BufferReader(archive.read(members[0]))
    return pa.input_stream(path, compression=COMPRESSIONS.get(suffix))


def may_contain(path: Path, byte: bytes) -> bool:
    """A compressed file is not unpacked just to look."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20), b"")
        return path.suffix.lower() in COMPRESSIONS or any(byte in block for block in blocks)


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(open_bytes(path), encoding=encoding, newline="")
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16.") from None


def text_head(path: Path, name: str, encoding: str, lines: int) -> list[str]:
    """The first lines, or fewer where they are long."""
    with open_text(path, encoding) as text:
        head = list(itertools.islice(text, 5))
        head += text.readlines(min(HEAD_CHARACTERS, lines * max(map(len, head), default=1)))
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
    except (OSError, ValueError, EOFError, pa.ArrowException, zipfile.BadZipFile, lzma.LZMAError, zlib.error) as error:
        if "straddl" in str(error):
            raise InputError(
                f"{name} has a row of more than 8 MB, or a quote that is never closed. Correct it."
            ) from error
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
