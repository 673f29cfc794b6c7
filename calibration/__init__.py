"""Fit `fast` physics to exact physics, and check the fit on trials it has not seen."""
