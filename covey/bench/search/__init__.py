"""The search benchmark: how many goals a team finds, and how little it drives."""
