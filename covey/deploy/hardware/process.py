"""The process that holds the driver and the governor.

It is apart from the agent, so that nothing there can hold up a command: not the interpreter's lock,
not a freeze, not SIGKILL. It reads leases from one pipe and writes reports to another. When the
first is closed, which the kernel does however the agent ends, it sends zeros and leaves.
"""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from covey.agent.config import Hardware, RobotConfig
from covey.agent.feedback import Report
from covey.core.errors import CoveyError, InputError
from covey.core.paths import beside
from covey.deploy.bodies import body_kind, body_settings
from covey.deploy.driver import Command, Driver
from covey.deploy.hardware.governor import TICK_S, Governor, Lease
from covey.deploy.hardware.unread import Unread

_log = logging.getLogger("covey.deploy.hardware")

PERIOD_S = 0.25  # between reports, if the mind keeps up
_STRAGGLERS_S = 0.08  # for the other sensors, once one has news
_SILENCE_S = 0.4  # after which a report goes with no observation
_LAST_ZEROS = 10
_CLOSE_S = 1.5
_QUIET_S = 10.0  # between two lines about one restraint
_OUT_OF_STEP = (
    "Readings of %s are refused: they are stamped %.1f s %s the newest pose. Shorten the delay, or "
    "synchronise the clocks. `covey doctor` checks both."
)


class Reflexes:
    """Three threads: one commands, one senses, and one reports. Only the last may have to wait."""

    def __init__(
        self, driver: Driver, config: RobotConfig, orders: Connection, post: Callable[[Any], None]
    ) -> None:
        self._driver = driver
        self._orders = orders
        self._post = post
        self._woke_s = time.monotonic()
        self._governor = Governor(config.chassis, config.safety.zones, driver.rig, self._woke_s)
        self._unread = Unread(driver.rig)
        self._news = threading.Condition()  # guards the two above
        self._asked = threading.Semaphore(0)
        self._logged_s: dict[str, float] = {}
        self._failure: Exception | None = None
        self.must_end = False

    def run(self) -> None:
        for work in (self._sense, self._report):
            threading.Thread(target=self._until_the_end, args=[work], daemon=True).start()
        try:
            while not self.must_end:
                self._command()
                self._take_orders()
        finally:
            self.must_end = True
            for _ in range(_LAST_ZEROS):  # one may be lost
                with suppress(Exception):
                    self._driver.drive(Command())
                time.sleep(TICK_S)
        if self._failure:
            raise self._failure

    def _command(self) -> None:
        fix = self._driver.locate()
        with self._news:
            now_s = time.monotonic()
            self._governor.locate(fix, now_s)
            command, restraint = self._governor.command(now_s), self._governor.restraint
        if command is not None:
            self._driver.drive(command)
        if restraint and self._may_log(restraint, now_s):
            _log.info("Held back: %s.", restraint, extra={"event": "restraint", "cause": restraint})

    def _may_log(self, subject: str, now_s: float) -> bool:
        if is_due := now_s >= self._logged_s.get(subject, -_QUIET_S) + _QUIET_S:
            self._logged_s[subject] = now_s
        return is_due

    def _take_orders(self) -> None:
        """Until the next command is due. An order is a lease, or None to ask for a report."""
        while self._orders.poll(max(self._governor.due_s - time.monotonic(), 0)):
            try:
                order: Lease | None = self._orders.recv()
            except (EOFError, OSError):
                self.must_end = True
                return
            if order is None:
                self._asked.release()
            else:
                with self._news:
                    self._governor.lease(order)

    def _sense(self) -> None:
        began_s = time.monotonic()
        if observation := self._driver.observe():
            with self._news:
                if self._governor.see(observation, began_s):
                    self._unread.add(observation)
                    self._news.notify()
            for sensor, lag_s in self._governor.lags_s.items():
                if self._may_log(sensor, began_s):
                    _log.warning(
                        _OUT_OF_STEP, sensor, abs(lag_s), "before" if lag_s > 0 else "after"
                    )
        time.sleep(max(began_s + TICK_S - time.monotonic(), 0.005))

    def _report(self) -> None:
        self._asked.acquire()
        with self._news:
            if self._news.wait_for(lambda: bool(self._unread), _SILENCE_S):
                self._news.wait_for(lambda: self._unread.is_complete, _STRAGGLERS_S)
            now_s = time.monotonic()
            observation = self._unread.take(now_s - self._woke_s)
            feedback = self._governor.feedback(now_s, observation is not None)
        self._post(Report(now_s - self._woke_s, observation, feedback))
        time.sleep(PERIOD_S - _STRAGGLERS_S / 2)

    def _until_the_end(self, work: Callable[[], None]) -> None:
        try:
            while not self.must_end:
                work()
        except Exception as error:
            self._failure, self.must_end = self._failure or error, True


def _serve(orders: Connection, post: Callable[[Any], None]) -> None:
    config: RobotConfig
    config_path: Path
    config, config_path = orders.recv()
    assert isinstance(config.body, Hardware)
    kind, settings = body_kind(config.body.kind), body_settings(config.body)
    with ExitStack() as stack:
        driver = stack.enter_context(kind.connect(settings, config.chassis))
        if config.record:
            from covey.deploy.ros.recorder import recording  # slow to import

            folder = beside(config_path, config.record.folder)
            recorded = recording(driver, folder, config.name, config.record, config.chassis)
            driver = stack.enter_context(recorded)
        reflexes = Reflexes(driver, config, orders, post)
        stack.callback(_leave_within, _CLOSE_S)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(reflexes, "must_end", True))
        post(driver.rig)
        reflexes.run()


def _leave_within(seconds: float) -> None:
    """A driver may hang as it closes."""
    timer = threading.Timer(seconds, os._exit, [1])
    timer.daemon = True
    timer.start()


def _forward(outbox: "SimpleQueue[Any]", reports: Connection) -> None:
    with suppress(OSError):
        while (message := outbox.get()) is not None:
            reports.send(message)


def main(orders_descriptor: int, reports_descriptor: int) -> None:
    outbox: SimpleQueue[Any] = SimpleQueue()
    reports = Connection(reports_descriptor, readable=False)
    sender = threading.Thread(target=_forward, args=[outbox, reports], daemon=True)
    sender.start()
    logging.getLogger().addHandler(QueueHandler(outbox))  # a full terminal would block a write
    logging.getLogger("covey").setLevel(logging.INFO)
    try:
        _serve(Connection(orders_descriptor, writable=False), outbox.put)
    except CoveyError as error:  # a subclass may not survive the pipe
        outbox.put((InputError if isinstance(error, InputError) else CoveyError)(str(error)))
    except Exception:
        cause = traceback.format_exc().rstrip()
        outbox.put(CoveyError(f"The robot's driver failed, so the robot was stopped.\n{cause}"))
    outbox.put(None)
    sender.join(_CLOSE_S)
    os._exit(0)  # whatever threads the driver has left


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
