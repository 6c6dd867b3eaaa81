"""What the nodes share: parameters, topics and message conversions."""
