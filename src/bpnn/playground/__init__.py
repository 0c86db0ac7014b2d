"""The playground: a local server that runs the real engine for a page."""
