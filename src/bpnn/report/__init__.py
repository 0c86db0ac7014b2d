"""Results as a list of blocks, and those blocks as text, Markdown, LaTeX or a page."""
