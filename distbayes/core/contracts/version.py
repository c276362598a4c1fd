"""Workers must run the driver's version, since they exchange pickles with it."""

from typing import Any

__version__ = "0.3.0"

REMEDY = "Install the same version everywhere, or ship it with the job: see cluster_configs/README.md."


class VersionStamp:
    """Refuses to be unpickled by another version."""

    def __getstate__(self) -> str:
        return __version__

    def __setstate__(self, version: Any) -> None:
        if version != __version__:
            raise ImportError(f"A worker has distbayes {__version__}, but the driver has {version}. {REMEDY}")
