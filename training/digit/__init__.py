"""The shipped digit model: its data and its recipe."""
