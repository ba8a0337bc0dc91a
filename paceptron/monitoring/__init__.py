"""Whether a promise still holds: counts of traffic, labelled cases, and the database that keeps them."""
