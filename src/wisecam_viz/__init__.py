"""Shows what WiseCam does: the overlay, RViz markers, diagnostics and the live page."""
