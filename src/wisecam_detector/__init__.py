"""Finds moving people in the pictures of a camera that may itself be turning."""
