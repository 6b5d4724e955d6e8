"""The parts of `fit_modelled.py`."""
