"""CSV files, whose chunks are blocks of whole records."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa

from ...data.schema import require_columns
from ...data.text import TEXT
from ...data.values import value_type
from ..files import File
from ..reader import Contents, FileFormat
from ..spellings import Spelling
from ..unify import common_spellings
from .blocks import is_seekable, open_text
from .column_types import Candidates, choose, conventions_of, first_misfit, in_common, kind_of, of_kind
from .dialect import Dialect, connect
from .options import TYPES, CsvOptions
from .survey import Survey, survey_file

MapFiles = Callable[[Callable[[File], Any], list[File]], list[Any] | None]

_MAX_THREADS = 16  # each holds a few blocks


@dataclass(frozen=True, eq=False)
class Layout:
    """All that it takes to parse one file."""

    dialect: Dialect
    chosen: Mapping[str, Spelling]  # for each column that is not text
    spellings: Candidates  # to choose from, for a column that is asked for as another kind


class Block(NamedTuple):
    layout: Layout
    start: int
    n_bytes: int  # 0 in a file that can only be read whole


class Csv(FileFormat):
    name = "CSV"

    def __init__(self, options: CsvOptions, map_files: MapFiles | None = None) -> None:
        """`map_files(function, files)` may run the surveys on a cluster, or return None to leave them to threads."""
        self._options, self._map_files = options, map_files
        self._ambiguous: dict[str, str] = {}  # a message for each such column
        self._stray_warnings: dict[str, str] = {}  # likewise

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_map_files": None}

    def inspect(self, files: list[File], filtered: Collection[str]) -> list[Contents]:
        surveys = {file: survey for file, survey in zip(files, self._survey(files), strict=True) if survey}
        if not surveys:
            raise ValueError(f"{files[0].path!r} is empty.")
        _require_one_table(surveys)
        spelling = common_spellings(survey.candidates for survey in surveys.values())
        require_columns(self._options.types, list(spelling), "typed")
        columns: dict[str, dict[File, str]] = {}  # each file's name for each column, where it has values
        for file, survey in surveys.items():
            for name in survey.examples:
                columns.setdefault(spelling[name], {})[file] = name

        candidates = {column: _agreed(names, surveys) for column, names in columns.items()}
        conventions = (conventions_of(fits) for by_file in candidates.values() for fits in by_file.values())
        shown = {convention for own in conventions if len(own) == 1 for convention in own}
        chosen: dict[File, dict[str, Spelling]] = {file: {} for file in surveys}
        self._ambiguous, self._stray_warnings = {}, {}
        for column, names in columns.items():
            for file, name in names.items():
                survey, fits = surveys[file], candidates[column][file]
                if fits and (choice := choose(fits, shown, survey.head.dialect.delimiter)):
                    chosen[file][name] = choice
                elif fits:
                    chosen[file][name] = fits[0]
                    self._ambiguous.setdefault(name, _ambiguity(name, survey.examples[name], file, fits[0]))
                elif name in survey.strays:
                    self._stray_warnings.setdefault(name, _stray_warning(name, survey.strays[name], file))
        blank = Contents(pa.schema([]), {})
        return [self._contents(surveys[file], chosen[file]) if file in surveys else blank for file in files]

    def column_type(self, name: str, found: pa.DataType, fitted: pa.DataType | None) -> pa.DataType:
        kind = "other" if fitted is None or name in self._options.types else kind_of(fitted)
        if kind == "text":
            return TEXT
        if name in self._ambiguous:
            raise ValueError(self._ambiguous[name])
        if kind == "other" and name in self._stray_warnings:
            warnings.warn(self._stray_warnings[name], stacklevel=2)
        if kind in ("other", kind_of(found)) or {kind, kind_of(found)} == {"number", "boolean"}:
            return found
        return {"number": pa.float64(), "boolean": pa.bool_(), "time": pa.timestamp("us")}[kind]

    def read(self, file: File, addresses: list[Block], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        layout = addresses[0].layout
        for block in self._blocks(file, addresses):
            batch = layout.dialect.parse(block, schema.names)
            for position, field in enumerate(schema):
                if kind_of(field.type) not in ("text", "other"):
                    batch = batch.set_column(position, field.name, _parse(batch[position], field, layout))
            yield batch

    def _blocks(self, file: File, addresses: list[Block]) -> Iterator[bytes]:
        if is_seekable(file, self._options.encoding):
            with file.open() as stream:
                for block in addresses:
                    stream.seek(block.start)
                    yield stream.read(block.n_bytes)
        else:
            (whole,) = addresses
            with open_text(file, self._options.encoding) as stream:
                stream.read(whole.start)
                yield from whole.layout.dialect.blocks(stream)

    def _survey(self, files: list[File]) -> list[Survey | None]:
        survey = partial(survey_file, options=self._options)
        if self._map_files and len(files) > 1 and (surveys := self._map_files(survey, files)) is not None:
            return surveys
        n_threads = min(pa.cpu_count(), _MAX_THREADS)
        with connect() as connection, ThreadPoolExecutor(n_threads if files[0].is_local else _MAX_THREADS) as pool:
            return list(pool.map(partial(survey, n_threads=-(-n_threads // len(files)), connection=connection), files))

    def _contents(self, survey: Survey, chosen: dict[str, Spelling]) -> Contents:
        head = survey.head

        def type_of(name: str) -> pa.DataType:
            if name in self._options.types:
                return TYPES[self._options.types[name]]
            return chosen[name].type if name in chosen else pa.string() if name in survey.examples else pa.null()

        # A delimiter at the end of each line makes an empty column, and pandas and R leave their index unnamed.
        names = [name for name in head.dialect.names if name in survey.examples or name not in head.unnamed]
        index = [name for name in head.dialect.names[:1] if name in head.unnamed]
        layout = Layout(head.dialect, chosen, survey.spellings)
        starts = accumulate((n_bytes for n_bytes, _ in survey.blocks), initial=head.data_start)
        blocks = {Block(layout, start, n_bytes): n for start, (n_bytes, n) in zip(starts, survey.blocks, strict=False)}
        return Contents(pa.schema([(name, type_of(name)) for name in names]), blocks, index)


def _require_one_table(surveys: Mapping[File, Survey]) -> None:
    """A stray file, or a part that has lost its header, would otherwise add rows in which everything is missing."""
    names = {file: {name.lower() for name in survey.candidates} for file, survey in surveys.items()}
    first = next(iter(names))
    for file, own in names.items():
        if not own & names[first]:
            raise ValueError(
                f"{file.path!r} shares no column with {first.path!r}. Leave one of them out with a glob such as "
                "'*.csv', or set header if it was not recognised."
            )


def _agreed(names: Mapping[File, str], surveys: Mapping[File, Survey]) -> dict[File, Candidates]:
    """A column's candidates in each file. Files may spell one kind of value differently, but two kinds make it text."""
    own = {file: surveys[file].candidates[name] for file, name in names.items()}
    common = in_common(own.values())
    if not common and all(own.values()) and len({kind_of(fits[0].type) for fits in own.values()}) == 1:
        return own
    return dict.fromkeys(own, common)


def _parse(texts: pa.Array, field: pa.Field, layout: Layout) -> pa.Array:
    """A column as the kind of value that is asked for, which may be the kind that was fitted and not the one found."""
    kind, chosen = kind_of(field.type), layout.chosen.get(field.name)
    spellings = (chosen,) if chosen and kind_of(chosen.type) == kind else of_kind(kind, layout.spellings)
    conventions = {spelling.convention for spelling in spellings} - {None}
    for spelling in (s for s in spellings if len(conventions) < 2 or s.convention in (None, ".")):
        try:
            values = spelling.parse(texts)
            return values.cast(field.type) if pa.types.is_integer(field.type) else values
        except pa.ArrowInvalid as error:
            reason = str(error)
    if (misfit := first_misfit(texts, spellings)) is not None:
        reason = f"it holds {misfit!r}"
    raise ValueError(
        f"column {field.name!r} should hold {value_type(field.type)}, but {reason}. "
        "Mend the value or, if it means that there is none, add it to null_values"
    )


def _ambiguity(name: str, example: str, file: File, spelling: Spelling) -> str:
    if spelling.decimal:
        doubt = "the mark may start the decimals or part the thousands. Set decimal=',' or decimal='.'"
    else:
        doubt = f"the date can be read in more than one order. Set date_format, such as {spelling.format!r}"
    or_text = f", or keep it as text with types={{{name!r}: 'text'}}"
    return f"Column {name!r} of {file.path!r} is ambiguous: in values like {example!r}, {doubt}{or_text}."


def _stray_warning(name: str, value: str, file: File) -> str:
    return (
        f"Column {name!r} of {file.path!r} looks like numbers or dates, but is read as text because of values like "
        f"{value!r}. Mend those, add them to null_values, set date_format, or confirm it with "
        f"types={{{name!r}: 'text'}}."
    )
