"""From a table's cells to a model's matrix, whatever format the table came in.

Text and workbooks are `untyped`, so their header and data have to be found. `columns` says which column holds
which feature, `numbers` reads the cells, and `reader` joins these steps.
"""
