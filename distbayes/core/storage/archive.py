"""The container: a zip of one JSON document and the NumPy arrays that it refers to."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np

DOCUMENT = "distbayes.json"


def pack(document: dict[str, Any]) -> bytes:
    """`document` may hold NumPy arrays and scalars anywhere."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def reference(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(value), allow_pickle=False)
            return {"array": name}

        text = json.dumps(document, default=reference, indent=1)
        with archive.open(DOCUMENT, "w") as member:
            member.write(text.encode())
    return buffer.getvalue()


class Archive:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))

    def __contains__(self, name: str) -> bool:
        return name in self._zip.namelist()

    def header(self) -> dict[str, Any]:
        """The document without its arrays."""
        return json.loads(self._zip.read(DOCUMENT))

    def document(self) -> dict[str, Any]:
        return json.loads(self._zip.read(DOCUMENT), object_hook=self._resolved)

    def _resolved(self, entry: dict[str, Any]) -> Any:
        if entry.keys() != {"array"}:
            return entry
        with self._zip.open(entry["array"]) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            stored = self._zip.getinfo(entry["array"]).file_size - member.tell()
        if not dtype.hasobject and math.prod(shape) * dtype.itemsize != stored:  # before NumPy allocates that much
            raise ValueError(f"its array {entry['array']} has {stored:,} bytes, but declares the shape {shape}")
        # Reading the member whole checks its CRC before anything in it is believed.
        array = np.lib.format.read_array(io.BytesIO(self._zip.read(entry["array"])), allow_pickle=False)
        return array.astype(array.dtype.newbyteorder("="), copy=False)
