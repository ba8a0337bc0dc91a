"""The module paths and names of earlier releases, so that programs which use them keep working.

A TOML file for each release says where its names live today, and `finder` serves them to `import`. Where a
signature of release 1.0 has changed, the name leads to an adapter in one of the other modules here.
"""
