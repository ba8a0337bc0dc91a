"""Parquet files, read through pyarrow once their pages are known to fit the limits."""
