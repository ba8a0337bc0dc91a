"""Tables as people have them, read in one way for the service, the command line and training.

`formats` opens a file as a `Table`. Text and workbooks first become a `Grid` of cells, in which `untyped` finds
the header and the data; Parquet and DataFrames are `typed`. `columns` says which column holds which feature,
and a `Reader` turns their cells into a matrix.
"""

from paceptron.tables.options import ReadOptions
from paceptron.tables.reader import Rows, read_table
from paceptron.tables.writing import to_csv

__all__ = ["ReadOptions", "Rows", "read_table", "to_csv"]
