"""An operator's passing peer. The team works the same without it."""
