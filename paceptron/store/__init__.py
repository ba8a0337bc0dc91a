"""Where models are kept: finding versions, reading each format, and publishing."""

from paceptron.store.catalogue import (
    CANDIDATE,
    DEFAULT_FOLDER,
    Folder,
    Store,
    check_name,
    load,
    shipped_folder,
)

__all__ = ["CANDIDATE", "DEFAULT_FOLDER", "Folder", "Store", "check_name", "load", "shipped_folder"]
