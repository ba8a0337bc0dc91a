"""How much input is taken at once."""

from dataclasses import dataclass

from paceptron.errors import TooLarge


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 16 * 2**20
    max_rows: int = 50_000
    max_pixels: int = 64_000_000


# For a user's own files on their own machine. The guards against runaway lines and workbooks still hold.
OFFLINE = Limits(max_bytes=2**40, max_rows=2**62)


def check_row_count(count: int, limits: Limits) -> None:
    if count > limits.max_rows:
        raise TooLarge(f"Expected at most {limits.max_rows:,} rows, got more. Send them in parts.")
