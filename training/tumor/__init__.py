"""The shipped tumour model: its data and its recipe."""
