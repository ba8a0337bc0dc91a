"""A classifier that was fitted elsewhere, as a graph that is certified and served like any of our models."""
