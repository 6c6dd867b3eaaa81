"""Talking to ONVIF cameras, for both the driver and the frame source."""
