"""What many seeds came to, as Markdown and as JSON."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from covey.bench.faults.invariants import Invariant
from covey.bench.faults.journal import Event
from covey.bench.faults.simulation import Outcome, Settling, Violation
from covey.bench.output import table
from covey.bench.provenance import code_version, hardware, json_header

JSON_KEYS = frozenset({"format", "seeds", "violations"})
_VIOLATIONS_SHOWN = 5


class Summary:
    def __init__(self, seeds: range, plant: str | None) -> None:
        self._seeds = seeds
        self._plant = plant
        self._finished: set[int] = set()
        self._times: Counter[Event] = Counter()
        self._seeds_with: Counter[Event] = Counter()
        self._settlings: list[Settling] = []
        self._cpu_s = self._simulated_s = 0.0
        self._fingerprint = 0
        self.violations: dict[int, Violation] = {}  # by seed

    @property
    def finished(self) -> int:
        return len(self._finished)

    @property
    def passed(self) -> bool:
        return not self.violations and self.finished == len(self._seeds)

    def add(self, outcomes: Sequence[Outcome], cpu_s: float) -> None:
        self._cpu_s += cpu_s
        for outcome in outcomes:
            if outcome.seed in self._finished:  # a cluster may run a task twice
                continue
            self._finished.add(outcome.seed)
            self._times.update(outcome.counts)
            self._seeds_with.update(outcome.counts.keys())
            self._simulated_s += outcome.simulated_s
            self._fingerprint ^= outcome.fingerprint
            if outcome.settling:
                self._settlings.append(outcome.settling)
            if outcome.violation:
                self.violations[outcome.seed] = outcome.violation

    def to_json(self) -> dict[str, object]:
        return {
            **json_header(),
            "first_seed": self._seeds[0],
            "seeds": len(self._seeds),
            "finished": self.finished,
            "plant": self._plant,
            "cpu_s": round(self._cpu_s, 2),
            "simulated_s": round(self._simulated_s, 1),
            "fingerprint": f"{self._fingerprint:08x}",
            "settled_after_s": self._settling_s(),
            "events": {
                event: {"seeds": self._seeds_with[event], "times": self._times[event]}
                for event in Event
            },
            "violations": [
                {"seed": seed, **asdict(violation), "replay": self._replay(seed)}
                for seed, violation in sorted(self.violations.items())
            ],
        }

    def markdown(self) -> str:
        broken = Counter(violation.invariant for violation in self.violations.values())
        events = [[e, f"{self._seeds_with[e]:,}", f"{self._times[e]:,}"] for e in Event]
        blocks = [
            "# Fault simulator",
            "\n".join(f"- {fact}" for fact in self._facts()),
            table([["Event", "Seeds", "Times"], *events]),
            table([["Invariant", "Violations"], *([i, f"{broken[i]:,}"] for i in Invariant)]),
            *self._verdict(),
        ]
        return "\n\n".join(blocks) + "\n"

    def _facts(self) -> Iterator[str]:
        yield f"Seeds: {self._seeds[0]} to {self._seeds[-1]}; fingerprint {self._fingerprint:08x}"
        if self._plant:
            yield f"Planted bug: {self._plant}"
        yield "Perception: none; the robots are scripted"
        yield f"Hardware: {hardware()}"
        yield f"Code: covey {code_version()}"
        yield f"Time: {self._simulated_s:,.0f} s simulated in {self._cpu_s:,.1f} s of CPU"
        for what, spread in self._settling_s().items():
            times = ", ".join(f"{name} {time_s} s" for name, time_s in spread.items())
            yield f"From healing to agreement on {what}: {times}"

    def _verdict(self) -> Iterator[str]:
        if unfinished := len(self._seeds) - self.finished:
            yield f"**Interrupted, with {unfinished:,} of the seeds still to run.**"
        yield f"**Violations: {len(self.violations):,}. Seeds run: {self.finished:,}.**"
        for seed, violation in sorted(self.violations.items())[:_VIOLATIONS_SHOWN]:
            yield (
                f'Seed {seed} broke "{violation.invariant}" at {violation.at_s} s: '
                f"{violation.detail}. Replay it with\n\n    {self._replay(seed)}"
            )

    def _settling_s(self) -> dict[str, dict[str, float]]:
        columns = zip(("work", "records"), zip(*self._settlings, strict=True), strict=False)
        return {
            what: {"median": round(statistics.median(times_s), 1), "worst": round(max(times_s), 1)}
            for what, times_s in columns
        }

    def _replay(self, seed: int) -> str:
        plant = f" --plant {self._plant}" if self._plant else ""
        return f"covey bench faults --seed {seed}{plant} --trace"
