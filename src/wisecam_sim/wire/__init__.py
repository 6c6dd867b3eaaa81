"""Emulated VISCA and Pelco-D heads, behind a real pseudo-terminal or a real socket on loopback."""
