"""Heads that take packets over a wire: VISCA and Pelco-D."""
