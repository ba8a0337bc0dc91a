"""Bytes or objects to rows. `formats` tells what an input is, and each format has a module."""
