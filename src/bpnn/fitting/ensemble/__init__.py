"""The automatic model: learners of networks, blended by their errors on rows that they did not see."""
