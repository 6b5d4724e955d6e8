"""The parts of `calibrate_matching.py`."""
