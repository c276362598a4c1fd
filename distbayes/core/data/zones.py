"""Between moments and the wall clock of a time zone."""

import pyarrow as pa
import pyarrow.compute as pc


def on_clock_of(zone: str, naive: pa.Array | pa.Scalar) -> pa.Array | pa.Scalar:
    """The moments at which a zone's wall clock shows these times."""
    return pc.assume_timezone(naive, zone, ambiguous="earliest", nonexistent="latest")
