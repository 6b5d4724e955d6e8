"""`covey learn`."""

import typer

learn = typer.Typer(no_args_is_help=True, help="Train the learned parts anew.")
