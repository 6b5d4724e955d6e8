"""Poses, camera frames, goals and errors: the plain types that every other package shares."""
