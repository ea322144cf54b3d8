"""Where Changke keeps its files, and the account that runs the embedded server."""

import os
import pwd
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from memory.errors import BadSetting, DatabaseUnavailable

# An account of its own: whoever shares it can read the data, and many daemons share `nobody`.
_SYSTEM_ACCOUNT = "changke-db"


def is_root() -> bool:
    return os.geteuid() == 0


def default_home() -> Path:
    # Postgres refuses to run as root, and no other user can enter root's home.
    return Path("/var/lib/changke") if is_root() else platformdirs.user_data_path("changke")


def cache_folder() -> Path:
    """This user's folder for what can be fetched again; made when missing."""
    folder = Path("/var/cache/changke") if is_root() else platformdirs.user_cache_path("changke")
    make_folder(folder)
    return folder


def make_folder(folder: Path) -> None:
    """Make what is missing of the path. Folders that exist keep their mode."""
    mode = 0o711 if is_root() else 0o700  # The server's account must pass through.
    try:
        for path in (*reversed(folder.parents), folder):
            if not path.is_dir():
                with suppress(FileExistsError):
                    path.mkdir(mode)
                    path.chmod(mode)
    except OSError as error:
        raise BadSetting(f"Cannot create {folder}: {error.strerror}.") from None
    if not folder.is_dir():
        raise BadSetting(f"{folder} is not a folder.")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_server(cls) -> "Account":
        """The current user; for root, a system account that is added at first use."""
        if not is_root():
            return cls(os.geteuid(), os.getegid())
        try:
            entry = pwd.getpwnam(_SYSTEM_ACCOUNT)
        except KeyError:
            entry = _add_system_account()
        return cls(entry.pw_uid, entry.pw_gid)

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        root = is_root()
        return subprocess.run(
            command,
            user=self.uid if root else None,
            group=self.gid if root else None,
            extra_groups=[] if root else None,
            cwd="/",
            # The server outlives us, and must inherit neither our secrets nor PGPORT and its kind.
            env={"PATH": os.defpath, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def can_enter(self, folder: Path) -> bool:
        return self.run("test", "-x", folder).returncode == 0

    def own_private_folder(self, folder: Path) -> None:
        with suppress(FileExistsError):
            folder.mkdir(0o700)
            os.chown(folder, self.uid, self.gid, follow_symlinks=False)
        self.check_private(folder)

    def check_private(self, folder: Path) -> None:
        status = folder.lstat()
        if status.st_uid != self.uid or status.st_mode & 0o077:
            raise BadSetting(f"{folder} must be a folder with mode 700 that belongs to user id {self.uid}.")


def _add_system_account() -> pwd.struct_passwd:
    command = ["/usr/sbin/useradd", "--system", "--user-group", "--no-create-home", "--shell=/bin/false"]
    # Another process may add it first, so the look-up decides and not the exit status.
    with suppress(OSError):
        subprocess.run([*command, _SYSTEM_ACCOUNT], capture_output=True, check=False)
    try:
        return pwd.getpwnam(_SYSTEM_ACCOUNT)
    except KeyError:
        raise DatabaseUnavailable(
            f"Postgres does not run as root, and useradd could not add the account {_SYSTEM_ACCOUNT} for it. "
            "Add that account, run as an ordinary user, or set CHANGKE_DATABASE_URL."
        ) from None
