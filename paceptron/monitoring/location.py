"""Where the database is. This imports no driver, so settings may use it at start-up."""

import os
import sys
from pathlib import Path

from paceptron.errors import SettingError

OFF = "off"
SQLITE = "sqlite:///"
POSTGRESQL = ("postgresql://", "postgres://")
DEFAULT_FILE = "paceptron.db"


def checked(url: str) -> str:
    """The URL, if it has a form that we take. It may hold a password, so no message quotes it."""
    is_file = url.startswith(SQLITE) and url.removeprefix(SQLITE) not in ("", ":memory:")
    if not (is_file or url.startswith(POSTGRESQL) or url == OFF):
        raise SettingError(
            "PACEPTRON_DATABASE must be sqlite:///PATH, a postgresql:// URL, or off. Correct it or unset it."
        )
    return url


def sqlite_file(url: str) -> Path | None:
    """The file of a SQLite URL, or None. `sqlite:///a.db` is relative, and `sqlite:////data/a.db` is absolute."""
    return Path(url.removeprefix(SQLITE)).absolute() if url.startswith(SQLITE) else None


def from_environment() -> str:
    """The URL of the database, for a command that runs beside the service."""
    return checked(os.environ.get("PACEPTRON_DATABASE") or SQLITE + DEFAULT_FILE)


def default_for_serving() -> str:
    """The URL of a file in the working folder. If that cannot be written, say so and turn monitoring off."""
    file = Path(DEFAULT_FILE).absolute()
    if os.access(file.parent, os.W_OK) and (not file.exists() or os.access(file, os.W_OK)):
        return f"{SQLITE}{file}"
    print(
        f"Monitoring is off, since {file} cannot be written. Set PACEPTRON_DATABASE to turn it on.",
        file=sys.stderr,
    )
    return OFF
