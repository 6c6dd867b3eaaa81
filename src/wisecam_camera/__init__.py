"""Frame sources, and the node that publishes their frames."""
