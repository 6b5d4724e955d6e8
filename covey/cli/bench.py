"""`covey bench`."""

from covey.cli.bench_alignment import alignment
from covey.cli.bench_arena import arena
from covey.cli.bench_automata import automata
from covey.cli.bench_faults import faults
from covey.cli.bench_language import language
from covey.cli.bench_later import later
from covey.cli.bench_mapping import mapping
from covey.cli.bench_missions import missions
from covey.cli.bench_scale import scale
from covey.cli.bench_search import draw, search
from covey.cli.help import Commands

bench = Commands("Measure covey, and compare it with other methods.")
bench.command()(search)
bench.command()(draw)
bench.command()(faults)
bench.command()(mapping)
bench.command()(scale)
bench.command()(alignment)
bench.command()(later)
bench.command()(language)
bench.command()(missions)
bench.command()(automata)
bench.command()(arena)
