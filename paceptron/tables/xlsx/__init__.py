"""Excel workbooks, read in bounded memory."""
