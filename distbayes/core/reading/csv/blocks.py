"""A file's text, cut between records into blocks that can be parsed apart."""

import codecs
import lzma
import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from ...kernels.jit import kernel
from ..files import File

BLOCK_BYTES = 8 << 20
MAX_RECORD_BYTES = 64 << 20
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz", ".zip": "zip"}

_CR, _LF, _SPACE = b"\r\n "
_QUOTE_REMEDY = "Set escape='\\\\' if backslashes escape the quotes, or quote='' if the file does not quote its fields"


def is_seekable(file: File, encoding: str) -> bool:
    """Whether the file's bytes are its text in UTF-8, so that a task can start in the middle."""
    return _compression(file) is None and _is_utf8(encoding)


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[Any]:
    """The file as a binary stream of UTF-8."""
    with ExitStack() as stack:
        compression = _compression(file)
        is_direct = file.is_local and compression not in ("xz", "zip")
        stream = stack.enter_context(file.open() if is_direct else file.filesystem.open(file.path, "rb"))
        try:
            if compression == "zip":
                stream = stack.enter_context(_only_member(stack.enter_context(zipfile.ZipFile(stream))))
            elif compression == "xz":
                stream = stack.enter_context(lzma.open(stream))
            elif compression:
                stream = pa.input_stream(stream, compression)
            yield (
                stream
                if _is_utf8(encoding)
                else pa.transcoding_input_stream(pa.input_stream(stream), encoding, "utf-8")
            )
        except (zipfile.BadZipFile, lzma.LZMAError) as error:
            raise ValueError(str(error)) from error


def _only_member(archive: zipfile.ZipFile) -> Any:
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files. Choose among them with a path like 'zip://*.csv::data.zip'")
    return archive.open(names[0])


def _compression(file: File) -> str | None:
    return COMPRESSIONS.get(posixpath.splitext(file.path.lower())[1])


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def record_blocks(stream: Any, delimiter: str, quote: str, escape: str) -> Iterator[bytes]:
    """The rest of a stream, as blocks of whole records."""
    rest = b""
    while fresh := stream.read(max(BLOCK_BYTES, len(rest))):
        text = rest + fresh
        end = end_of_records(text, delimiter, quote, escape)
        if end:
            yield text[:end]
        rest = text[end:]
        if len(rest) > MAX_RECORD_BYTES:
            raise ValueError(f"the row that starts {rest[:60]!r} is over {MAX_RECORD_BYTES >> 20} MB. {_QUOTE_REMEDY}")
    if rest:
        if end_of_records(rest + b"\n", delimiter, quote, escape) <= len(rest):
            raise ValueError(f"a quote is never closed in the row that starts {rest[:60]!r}. {_QUOTE_REMEDY}")
        yield rest


def end_of_records(text: bytes, delimiter: str, quote: str, escape: str) -> int:
    """Where the last whole record ends, in text that starts with a record."""
    if not any(mark and mark.encode() in text for mark in (quote, escape)):
        return max(text.rfind(b"\n"), text.rfind(b"\r", text.rfind(b"\n") + 1)) + 1
    end, fault = _follow_quotes(
        np.frombuffer(text, np.uint8), ord(delimiter), ord(quote) if quote else -1, ord(escape) if escape else -1
    )
    if fault >= 0:
        raise ValueError(
            f"text follows a closing quote in {text[max(end, fault - 60) : fault + 20]!r}. {_QUOTE_REMEDY}"
        )
    return end


@kernel
def _follow_quotes(text: np.ndarray, delimiter: int, quote: int, escape: int) -> tuple[int, int]:
    """The end of the last whole record, and the position of any text that follows a closing quote, or else -1.

    As in Arrow's parser, a quote opens only at the start of a field, and two in a row within it stand for one.
    """
    end, i, n = 0, 0, len(text)
    while i < n:
        byte = text[i]
        if byte == escape:
            i += 1
        elif byte == _LF or byte == _CR:  # noqa: SIM109
            end = i + 1
        elif byte == quote and (i == end or text[i - 1] == delimiter):
            i += 1
            while i < n and (text[i] != quote or (i + 1 < n and text[i + 1] == quote)):
                i += 2 if text[i] == quote or text[i] == escape else 1
            if i + 1 < n and text[i + 1] not in (delimiter, _LF, _CR, _SPACE):
                return end, i + 1
        i += 1
    return end, -1
