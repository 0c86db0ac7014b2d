"""The main job, end to end: from a table to a checked model. The command line and the playground both run it."""
