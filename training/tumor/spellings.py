"""What the public copies of the Wisconsin diagnostic data call its 30 columns.

Case, spaces and punctuation need no entry here, since `Schema.find` ignores them.
"""

# Each measurement, with the short forms in R's dslabs and mclust and in "Machine Learning with R".
_MEASUREMENTS = {
    "radius": (),
    "texture": (),
    "perimeter": (),
    "area": (),
    "smoothness": (),
    "compactness": (),
    "concavity": (),
    "concave_points": ("concave_pts", "nconcave", "points"),
    "symmetry": (),
    "fractal_dimension": ("fractal_dim", "dimension"),
}

# scikit-learn's name for each statistic, with its other forms. The numbered ones are the UCI repository's,
# and the `x.` is what R puts in front when it writes out the dslabs list.
_STATISTICS = {
    "mean_{}": ("{}_mean", "{}1", "x.{}_mean"),
    "{}_error": ("{}_se", "{}2", "x.{}_se", "se_{}"),
    "worst_{}": ("{}_worst", "{}3", "x.{}_worst", "{}_extreme"),
}

ALIASES: dict[str, tuple[str, ...]] = {
    name.format(measurement): tuple(form.format(word) for word in (measurement, *short) for form in forms)
    for name, forms in _STATISTICS.items()
    for measurement, short in _MEASUREMENTS.items()
}
