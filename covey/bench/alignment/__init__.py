"""How well robots find the transform between their maps."""
