"""Where models are kept: finding versions, reading each format, and publishing."""

from paceptron.store.catalogue import DEFAULT_FOLDER, Folder, Store, check_name, load, shipped_folder

__all__ = ["DEFAULT_FOLDER", "Folder", "Store", "check_name", "load", "shipped_folder"]
