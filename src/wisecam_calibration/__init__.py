"""Measures a camera and its head from the picture."""
