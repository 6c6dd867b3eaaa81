"""Starts the graph: its table, the launch files' body, and the command line."""

import os

# Both are read when their library loads. Idle BLAS threads spin, and a small file can claim to hold a huge picture.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(8192 * 4320))
