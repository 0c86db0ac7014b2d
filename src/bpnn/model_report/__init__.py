"""From a model and its results to a page."""
