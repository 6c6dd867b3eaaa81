#!/usr/bin/env python3
"""The `wisecam` command of a colcon build."""

from wisecam_bringup.cli import main

raise SystemExit(main())
