"""What labelled rows prove of a model: bounds, certificates and evaluations."""
