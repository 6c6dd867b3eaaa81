"""What detector, tracker and calibration share: the camera model, intake, and the camera's own turn."""
