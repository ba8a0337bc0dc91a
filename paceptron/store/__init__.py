"""Where models are kept: finding versions, reading each format, and publishing."""

from paceptron.store.catalogue import DEFAULT_FOLDER, Store, check_name, shipped_folder

__all__ = ["DEFAULT_FOLDER", "Store", "check_name", "shipped_folder"]
