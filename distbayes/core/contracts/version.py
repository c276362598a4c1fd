"""Workers must run the driver's version, since they exchange pickles with it."""

from typing import Any

import distbayes

REMEDY = "Install the same version everywhere, or ship it with the job: see cluster_configs/README.md."


class VersionStamp:
    """Refuses to be unpickled by another version."""

    def __getstate__(self) -> str:
        return distbayes.__version__

    def __setstate__(self, version: Any) -> None:
        if version != distbayes.__version__:
            raise ImportError(f"A worker has distbayes {distbayes.__version__}, but the driver has {version}. {REMEDY}")
