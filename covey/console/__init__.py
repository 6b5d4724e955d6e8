"""The operator's page. It draws what a `Source` shows, and is a passing peer like any other."""
