"""ONVIF cameras, whose heads have stepper motors."""
