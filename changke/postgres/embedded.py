"""A private Postgres server in a folder: started at first use, shared by processes, running until stopped."""

import hashlib
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psutil
from filelock import FileLock
from psycopg import pq
from psycopg.sql import SQL, Identifier

from changke.postgres.binaries import postgres_programs
from changke.postgres.folders import Account, cache_folder, default_home, make_folder
from memory.db.database import connect
from memory.errors import BadSetting, DatabaseUnavailable

__all__ = ["EmbeddedPostgres", "Urls", "cache_folder", "default_home"]

_ADMIN = "changke_admin"
_SERVICE = "changke"
_PORT = 5432  # Only names the socket file.
_LONGEST_SOCKET_FOLDER = 85  # A socket's whole path holds about 100 bytes.
_START_SECONDS = 120  # Recovery after a crash can take a while.
_SETTINGS = {
    "listen_addresses": "",
    "port": str(_PORT),
    "unix_socket_permissions": "0700",
    "max_connections": "200",
    "jit": "off",
    "timezone": "UTC",
    # An error's message, detail and statement can each quote a customer. This level leaves out ERROR and keeps FATAL.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_parameter_max_length": "0",
    "log_checkpoints": "off",
}


@dataclass(frozen=True)
class Urls:
    service: str
    """A role that reads and writes rows, and has no DDL rights."""
    admin: str
    """The owner, for migrations and backups."""


class EmbeddedPostgres:
    def __init__(self, home: Path | str) -> None:
        self.home = Path(home).expanduser().resolve()
        self._folder = self.home / "postgres"
        self._data = self._folder / "data"
        # Tells a stop that was asked for from a crash or a kill.
        self._stop_mark = self._folder / "stopped"
        self.log = self._folder / "server.log"
        self._sockets = _socket_folder(self._folder)

    @property
    def running(self) -> bool:
        return pq.PGconn.ping(self._url(_ADMIN, "postgres").encode()) == pq.Ping.OK

    def ensure(self, name: str, *, template: str = "template0") -> Urls:
        """Start the server if need be, and create the database, as a copy of `template`, if it is missing."""
        urls = Urls(service=self._url(_SERVICE, name), admin=self._url(_ADMIN, name))
        # Whatever fails here may be another process at work, and is judged again under the lock.
        with suppress(DatabaseUnavailable, BadSetting, OSError):
            if self._sockets.exists():
                # Under /tmp, anyone could have put a socket there first.
                Account.for_server().check_private(self._sockets)
                connect(urls.service).close()
                return urls
        with self._exclusively():
            self._start()
            self._create(name, template)
        return urls

    def drop(self, name: str) -> None:
        """Delete the database if it exists, and disconnect whoever uses it."""
        with self._exclusively():
            self._start()
            with connect(self._url(_ADMIN, "postgres")) as conn:
                conn.execute(SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(Identifier(name)))

    def revive(self) -> bool:
        """Start a server that went down without `stop`. True if it had to be started."""
        if not self._has_died():
            return False
        with self._exclusively():
            if died := self._has_died():
                self._start()
        return died

    def stop(self) -> None:
        if not os.path.lexists(self._folder):
            return
        with self._exclusively():
            self._stop_mark.touch()
            if self._server_is_alive():
                self._run("pg_ctl", "stop", "--pgdata", self._data, "--mode=fast", f"--timeout={_START_SECONDS}")
            if self._sockets != self._folder:
                with suppress(OSError):
                    self._sockets.rmdir()

    def _url(self, role: str, name: str) -> str:
        # Every part is spelled out, so that PGPORT and its kind have no say.
        return f"postgresql://{role}@/{quote(name, safe='')}?host={quote(str(self._sockets))}&port={_PORT}"

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        make_folder(self.home)
        try:
            with FileLock(self.home / "postgres.lock", mode=0o600):
                yield
        except OSError as error:
            raise BadSetting(f"Cannot use {error.filename or self.home}: {error.strerror}.") from None

    def _start(self) -> None:
        account = Account.for_server()
        if not self._folder.exists() and not account.can_enter(self.home):
            raise BadSetting(
                f"Postgres does not run as root, and its account cannot enter {self.home}. "
                f"Set CHANGKE_HOME to a folder that other users can reach, such as {default_home()}."
            )
        account.own_private_folder(self._folder)
        account.own_private_folder(self._sockets)
        self._stop_mark.unlink(missing_ok=True)
        deadline = time.monotonic() + _START_SECONDS
        while not self.running:
            if not self._server_is_alive():
                self._launch()
                return
            if time.monotonic() > deadline:
                raise DatabaseUnavailable(f"The embedded database runs but does not answer; see {self.log}.")
            time.sleep(0.05)

    def _launch(self) -> None:
        if not self._data.exists():
            self._initialise()
        # Postgres takes any live process with the recorded id for a server, even a zombie or a stranger after a reboot.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        (self._sockets / f".s.PGSQL.{_PORT}.lock").unlink(missing_ok=True)
        settings = _SETTINGS | {"unix_socket_directories": f'"{self._sockets}"'}
        options = shlex.join(f"--{name}={value}" for name, value in settings.items())
        self._run(
            "pg_ctl", "start", "-D", self._data, "--log", self.log, "--options", options, f"--timeout={_START_SECONDS}"
        )

    def _initialise(self) -> None:
        draft = self._data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        # The built-in locale lets either build of Postgres open the folder. The private socket is the access control.
        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8")
        self._run("initdb", "-D", draft, f"--username={_ADMIN}", "--auth-local=trust", "--auth-host=reject", *locale)
        draft.rename(self._data)

    def _create(self, name: str, template: str) -> None:
        with connect(self._url(_ADMIN, "postgres")) as conn:
            if not conn.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [_SERVICE]).fetchone():
                conn.execute(SQL("CREATE ROLE {} LOGIN").format(Identifier(_SERVICE)))
            if not conn.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
                conn.execute(SQL("CREATE DATABASE {} TEMPLATE {}").format(Identifier(name), Identifier(template)))
                conn.execute(SQL("REVOKE TEMPORARY ON DATABASE {} FROM PUBLIC").format(Identifier(name)))

    def _has_died(self) -> bool:
        return self._data.exists() and not self._server_is_alive() and not self._stop_mark.exists()

    def _server_is_alive(self) -> bool:
        try:
            pid = int((self._data / "postmaster.pid").read_bytes().partition(b"\n")[0])
            return str(self._data) in psutil.Process(pid).cmdline()
        except (FileNotFoundError, ValueError, psutil.Error):
            return False

    def _run(self, program: str, *arguments: str | Path) -> None:
        result = Account.for_server().run(postgres_programs() / program, *arguments)
        if result.returncode:
            reason = " ".join(result.stderr.split())
            raise DatabaseUnavailable(f"The embedded database failed: {reason} (its log is {self.log})")


def _socket_folder(folder: Path) -> Path:
    path = os.fsencode(folder)
    # To libpq a comma separates hosts.
    if len(path) <= _LONGEST_SOCKET_FOLDER and b"," not in path:
        return folder
    # Not TMPDIR: every process must arrive at the same short path.
    return Path("/tmp") / f"changke-{os.geteuid()}-{hashlib.sha256(path).hexdigest()[:16]}"
