"""The columns of a whole table, from those of its files and the hive keys in their paths."""

from dataclasses import replace

import pyarrow as pa

from ..data.values import value_type
from .discovery import Listing
from .files import File
from .hive import key_type, values_by_name
from .reader import Contents
from .unify import common_spellings, unify


class TableSchema:
    """Columns are matched by name, whatever its case.

    A hive key takes the place of a stored column of the same name, and takes its type. A key at or above the given
    path only fills in for a column that a file lacks.
    """

    types: dict[str, pa.DataType]
    key_values: dict[str, set[str | None]]
    file_schemas: set[pa.Schema]
    stored_columns: list[str]  # all but the keys above the data
    default_columns: list[str]  # those, less any index

    def __init__(self, listing: Listing, files: list[File], contents: list[Contents], preferred: list[str]) -> None:
        """`files` are those of the listing that were inspected, and `preferred` are names as the user spelt them."""
        below = values_by_name(file.keys for file in listing.files)
        # Most files share one schema object, and hashing it for each of them would be slow.
        variants: dict[tuple[int, tuple[str, ...]], tuple[pa.Schema, File]] = {}
        for file, own in zip(files, contents, strict=True):
            variants.setdefault((id(own.schema), tuple(file.keys)), (own.schema, file))
        self.file_schemas = {schema for schema, _ in variants.values()}
        names = [*(schema.names for schema, _ in variants.values()), below]
        self._spelling = common_spellings(names, [*below, *preferred]) | {name: name for name in below}
        self._stored_names: dict[tuple[int, tuple[str, ...]], dict[str, str]] = {}

        read: dict[pa.Schema, str] = {}  # the columns that are read from each kind of file, with an example's path
        stated: dict[pa.Schema, str] = {}  # and those that a key stands in for
        for variant, (schema, file) in variants.items():
            fields = [field.with_name(self._spelling[field.name]) for field in schema]
            read.setdefault(pa.schema([field for field in fields if field.name not in file.keys]), file.path)
            stated.setdefault(pa.schema([field for field in fields if field.name in file.keys]), file.path)
            self._stored_names[variant] = {
                self._spelling[n]: n for n in schema.names if self._spelling[n] not in file.keys
            }

        self._read = {name for schema in read for name in schema.names}
        lacking = [name for name in listing.keys_above if any(name not in schema.names for schema in read)]
        self._above = {name: listing.keys_above[name] for name in lacking}
        self.key_values = values_by_name([*(file.keys for file in listing.files), self._above])
        stated_types = unify(read | stated)[0] if self.key_values else {}
        keys = pa.schema({name: key_type(texts, stated_types.get(name)) for name, texts in self.key_values.items()})
        self.types, self._conflicts = unify(read | {keys: "the folder names"})

        index = {self._spelling.get(name) for own in contents for name in own.index_columns}
        self.stored_columns = [name for name in self.types if name in self._read or name in below]
        self.default_columns = [name for name in self.stored_columns if name not in index]

    def type_of(self, name: str, fitted: pa.DataType | None) -> pa.DataType:
        """A column's type. One that is only a hive key is parsed as it was `fitted`, if its values allow."""
        if name in self._conflicts:
            raise ValueError(self._conflicts[name])
        if (
            name in self.key_values
            and name not in self._read
            and fitted is not None
            and value_type(fitted) != pa.null()
        ):
            return key_type(self.key_values[name], value_type(fitted))
        return self.types[name]

    def columns_of(self, file: File, own: Contents) -> tuple[File, dict[str, str]]:
        """The file with every key that applies to it, and its own name for each column that is read from it."""
        stored_names = self._stored_names[id(own.schema), tuple(file.keys)]
        inherited = {name: text for name, text in self._above.items() if name not in stored_names}
        return replace(file, keys=inherited | file.keys) if inherited else file, stored_names
