"""Seeded simulations of populations whose truth is known. `make simulations` runs the thorough ones."""
