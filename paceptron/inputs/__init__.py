"""Any input to rows."""
