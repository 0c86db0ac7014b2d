"""A plant's log to a dynamic model."""
