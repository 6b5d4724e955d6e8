"""`covey learn`."""

import typer

from covey.cli.learn_arena import arena
from covey.cli.learn_automata import automata
from covey.cli.learn_higa import higa

learn = typer.Typer(no_args_is_help=True, help="Train the learned parts anew.")
learn.command()(higa)
learn.command()(automata)
learn.command()(arena)
