"""What the service tells its operator: the log and the metrics."""
