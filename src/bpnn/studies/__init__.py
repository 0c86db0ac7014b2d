"""Questions put to networks: a trace, a comparison, a forecast, importance, the best inputs."""
