"""Reading a file once, to learn what a parquet file's footer would have said: its types, and where its rows are."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ..files import File
from .blocks import MAX_RECORD_BYTES, is_seekable, open_text
from .column_types import Candidates, all_spellings, fitting, kind_of, of_kind, proposed, stray_value
from .dialect import SAMPLE_BYTES, Head, connect, read_head
from .options import TYPES, CsvOptions


@dataclass
class Survey:
    head: Head
    spellings: Candidates  # all that the file might have used
    candidates: dict[str, Candidates]  # for each column, those that its values fit
    examples: dict[str, str] = field(default_factory=dict)  # a value of each column that has any
    strays: dict[str, str] = field(default_factory=dict)  # see `stray_value`
    blocks: list[tuple[int, int]] = field(default_factory=list)  # the bytes and the rows of each


def survey_file(file: File, options: CsvOptions, n_threads: int = 1, connection: Any = None) -> Survey | None:
    """None for a blank file."""
    with file.named_in_errors("CSV"):
        with open_text(file, options.encoding) as stream:
            sample, is_whole = _sample(stream, options.skip_rows or 0)
        if not sample.removeprefix(b"\xef\xbb\xbf").strip():
            return None
        head = read_head(sample, is_whole, options, connection or connect())
        spellings = all_spellings(head.date_formats, options)
        candidates = {
            name: proposed(type_, spellings) for name, type_ in zip(head.dialect.names, head.types, strict=True)
        }
        for name in candidates.keys() & options.types.keys():
            candidates[name] = of_kind(kind_of(TYPES[options.types[name]]), spellings)
        survey = Survey(head, spellings, candidates)
        with open_text(file, options.encoding) as stream:
            stream.read(head.data_start)
            for n_bytes, n_rows, findings in _checked_blocks(head.dialect.blocks(stream), survey, options, n_threads):
                survey.blocks.append((n_bytes, n_rows))
                for name, (fits, example, stray) in findings.items():
                    candidates[name] = tuple(spelling for spelling in candidates[name] if spelling in fits)
                    survey.examples.setdefault(name, example)
                    if stray is not None:
                        survey.strays.setdefault(name, stray)
        if not is_seekable(file, options.encoding):
            survey.blocks = [(0, sum(n_rows for _, n_rows in survey.blocks))]
        if (
            len(head.dialect.names) > 1
            and head.unnamed == list(head.dialect.names[1:])
            and survey.examples.keys() & head.unnamed
        ):
            raise ValueError(
                f"its first line, {head.header!r}, leaves columns unnamed. If it is a title, set skip_rows"
            )
        return survey


def _sample(stream: Any, n_skipped: int) -> tuple[bytes, bool]:
    """The first lines of a stream, and whether they are all of it."""
    sample = b""
    while len(sample) < SAMPLE_BYTES or len(sample.splitlines()) < n_skipped + 20:
        if len(sample) > MAX_RECORD_BYTES:
            break
        if not (fresh := stream.read(max(SAMPLE_BYTES, len(sample)))):
            return sample, True
        sample += fresh
    return sample, False


Findings = dict[str, tuple[Candidates, str, str | None]]  # by column: the spellings that fit, an example, and a stray


def _checked_blocks(
    blocks: Iterator[bytes], survey: Survey, options: CsvOptions, n_threads: int
) -> Iterator[tuple[int, int, Findings]]:
    """The results of `_check`, in order, with only a few blocks in memory at a time."""
    with ThreadPoolExecutor(n_threads) as pool:
        pending: deque[Future[tuple[int, int, Findings]]] = deque()
        for block in blocks:
            # A column that is known to be text needs no more parsing.
            open_columns = {
                name: fits for name, fits in survey.candidates.items() if fits or name not in survey.examples
            }
            pending.append(pool.submit(_check, block, survey.head, open_columns, options))
            if len(pending) > n_threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _check(
    block: bytes, head: Head, candidates: dict[str, Candidates], options: CsvOptions
) -> tuple[int, int, Findings]:
    if head.header and len(head.dialect.names) > 1 and (block.startswith(head.header) or b"\n" + head.header in block):
        raise ValueError(
            "its header is repeated among its rows. Remove the repeats, or keep the parts as separate files"
        )
    batch, findings = head.dialect.parse(block, list(candidates)), {}
    for name, texts in zip(candidates, batch.columns, strict=True):
        if texts.null_count < len(texts):
            is_free = name not in options.types
            fits = fitting(texts, candidates[name], keep_codes=is_free)
            findings[name] = fits, _first_value(texts), stray_value(texts) if is_free and not fits else None
    return len(block), len(batch), findings


def _first_value(texts: pa.Array) -> str:
    return (texts if texts[0].is_valid else texts.drop_null())[0].as_py()
