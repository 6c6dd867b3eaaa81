"""Where the package's own files are installed."""

import sys
from pathlib import Path

from ament_index_python import get_package_share_path


def share_folder() -> Path:
    pip_share = Path(sys.prefix, "share", "wisecam")  # nothing adds a pip environment to AMENT_PREFIX_PATH
    return pip_share if pip_share.is_dir() else Path(get_package_share_path("wisecam"))
