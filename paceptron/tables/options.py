"""What a user can say about a file, where its bytes leave a doubt."""

import codecs
import io
from dataclasses import dataclass

from paceptron.errors import SettingError, quoted

# Python counts these among its text encodings, but no file is written in them, and some are very slow.
_NOT_FOR_FILES = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined", "utf-7")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None  # of a text file, such as cp1250
    sheet: str | None = None  # the name of a workbook's sheet
    decimal: str | None = None  # the decimal mark: a point or a comma

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise SettingError(
                f"Expected . or , as the decimal mark, got {quoted(self.decimal)}.",
                advice="Correct {decimal}.",
            )
        if self.encoding is not None and not _is_for_files(self.encoding):
            raise SettingError(
                f"Expected an encoding such as utf-8, cp1250 or gbk, got {quoted(self.encoding)}.",
                advice="Correct {encoding}.",
            )


def _is_for_files(encoding: str) -> bool:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # which takes no codec such as zlib or rot13
        return codecs.lookup(encoding).name not in _NOT_FOR_FILES
    except (LookupError, ValueError):
        return False


AS_FOUND = ReadOptions()
