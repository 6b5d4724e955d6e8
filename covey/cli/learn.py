"""`covey learn`."""

from covey.cli.help import Commands
from covey.cli.learn_arena import arena
from covey.cli.learn_automata import automata
from covey.cli.learn_higa import higa

learn = Commands("Train the learned parts anew.")
learn.command()(higa)
learn.command()(automata)
learn.command()(arena)
