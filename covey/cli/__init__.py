"""The covey command. Each subcommand parses its arguments, calls the library and prints."""
