"""A fast stand-in for the real models, which works from the truth and errs as they do."""
