"""Who may open a local file or folder, so that its replacement is open to nobody else."""

import os
import shutil
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_ACL = "system.posix_acl_"


@dataclass(frozen=True)
class Permissions:
    mode: int
    owner: int
    group: int
    acls: dict[str, bytes]  # access control lists, by the name of their extended attribute

    @classmethod
    def of(cls, path: str | Path) -> Self | None:
        """None if nothing is there."""
        try:
            status = Path(path).stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        acls = {name: os.getxattr(path, name) for name in _acl_names(path)}
        return cls(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, acls)

    def apply_to(self, path: str | Path) -> None:
        status, mode = Path(path).stat(), self.mode
        for name in _acl_names(path):  # inherited from the folder
            os.removexattr(path, name)
        if status.st_gid != self.group:
            try:
                shutil.chown(path, group=self.group)
            except PermissionError:  # the rights were meant for another group
                mode &= ~stat.S_IRWXG
        for name, acl in self.acls.items():
            os.setxattr(path, name, acl)
        Path(path).chmod(mode)
        if status.st_uid != self.owner:
            with suppress(PermissionError):  # only root can give a file away
                shutil.chown(path, user=self.owner)


def _acl_names(path: str | Path) -> list[str]:
    try:
        return [name for name in os.listxattr(path) if name.startswith(_ACL)]
    except (AttributeError, OSError):  # the system, or this file system, has no extended attributes
        return []
