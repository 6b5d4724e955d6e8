"""How the page feels while it loads the map of a large building, and while that grows.

`covey view` joins stand-ins that have mapped most of the building, and then map the rest. All the
while, headless Chromium types and presses Stop. It renders in software unless it is given --gpu.
Run it on an otherwise idle machine:

    python -m tools.measure_console ../shared/data/willow/willow-2010-02-18-0.10.yaml
"""

import argparse
import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tomli_w
from playwright.sync_api import sync_playwright

from covey.comms.threads import in_thread
from covey.sim.furniture import load_library
from covey.sim.stages import open_scene
from tools import surveyors

MAPPED_AT_FIRST = 0.85
RECORDS_PER_S = 4.0  # by each robot, as it maps the rest
SETTLED_S = 15.0  # without a change, after which the map is taken to be whole
WORDS = "the red chair"
OFFLINE = "--disable-background-networking", "--disable-component-update", "--disable-quic"
SOFTWARE_WEBGL = "--use-angle=swiftshader", "--enable-unsafe-swiftshader"


class Operator:
    def __init__(self, browser, url, size, robots):
        self.robots = robots
        self.tab = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
        self.tab.set_default_timeout(300_000)
        self.tab.add_init_script(path=Path(__file__).with_suffix(".js"))
        self.opened_s = time.time()
        self.tab.goto(url)
        self.tab.locator(".robot").nth(len(robots) - 1).wait_for()
        self.panels_s = time.time()

    def note(self, name):
        return self.tab.evaluate("name => notes[name]", name)

    def is_map_settled(self):
        return 0 < self.note("mapped") < time.time() - SETTLED_S

    def work(self, title, until):
        heard_s, shown_s, keys = [], [], 0
        while not heard_s or not until():
            self.press("#words")
            self.tab.keyboard.type(WORDS, delay=80)
            self.tab.evaluate("words.value = ''")
            keys += len(WORDS)
            self.press("#stop")
            pressed_s = self.note("pressed")
            self.wait_until("notes.acknowledged > notes.pressed")
            heard_s.append(max(max(each.stopped_s.values()) for each in self.robots) - pressed_s)
            shown_s.append(self.note("acknowledged") - pressed_s)
            self.press("header [data-do=resume]")
            self.wait_until("!document.querySelector('#orders strong')")
        delays_s, keys_s, gaps_s = self.tab.evaluate(
            "[notes.delays, notes.keys, notes.gaps].map(each => each.splice(0))"
        )
        print(f"{title:44} count  median    95%  longest")
        print_row("main thread's delay", delays_s)
        print_row("key to its letter shown", keys_s + [0.016] * (keys - len(keys_s)))
        print_row("Stop to the last robot having it", heard_s)
        print_row("Stop to all acknowledgements shown", shown_s)
        print_row("between the scene's frames", gaps_s)

    def wait_until(self, condition):
        self.tab.wait_for_function(f"() => {condition}", polling=100)

    def press(self, selector):
        """At once, where Playwright's own click would wait for the page to be calm."""
        box = self.tab.locator(selector).bounding_box()
        self.tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def print_loading(self, title, since_s):
        panels_s, first_s, whole_s = np.subtract(
            (self.panels_s, self.note("begun"), self.note("mapped")), since_s
        )
        print(
            f"{title}: the team after {panels_s:.1f} s, some map after {first_s:.1f} s, and all "
            f"{self.note('points')} points after {whole_s:.1f} s"
        )


def print_row(name, seconds):
    median, high, longest = 1e3 * np.percentile(seconds or [np.nan], (50, 95, 100))
    print(f"  {name + ', ms':42} {len(seconds):5} {median:7.0f} {high:6.0f} {longest:8.0f}")


@contextmanager
def console_of(robots, endpoints):
    """The page's address, and when its command was given."""
    is_over = threading.Event()
    running = in_thread(lambda: asyncio.run(surveyors.run(robots, is_over.is_set)))
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "team.toml")
        team = {"name": robots[0].team.name, "connect": endpoints}
        config.write_text(tomli_w.dumps({"team": team}))
        command = [sys.executable, "-m", "covey", "view", config, "--port", "0"]
        launched_s = time.time()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
            try:
                yield view.stdout.readline().strip(), launched_s
            finally:
                view.kill()
                is_over.set()
                running.result()


def measure(browser, shares, size, screenshot):
    robots, endpoints = surveyors.team_of(shares, MAPPED_AT_FIRST)
    with console_of(robots, endpoints) as (url, launched_s):
        operator = Operator(browser, url, size, robots)
        operator.work("While the map loads", until=operator.is_map_settled)
        operator.print_loading("From the command", launched_s)
        for robot in robots:
            robot.records_per_s = RECORDS_PER_S
        operator.work("While it grows", until=lambda: not any(each.unshared for each in robots))
        operator.tab.close()

        operator = Operator(browser, url, size, robots)
        while not operator.is_map_settled():
            time.sleep(0.5)
        operator.print_loading("From opening another tab", operator.opened_s)
        if screenshot:
            operator.tab.screenshot(path=screenshot)
    megabytes = sum(len(record.compressed) for record in robots[0].replica.records()) / 1e6
    print(f"The team holds {megabytes:.1f} MB of records. Load average: {os.getloadavg()[0]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", type=Path, help="a floor plan or a ROS map")
    parser.add_argument("--robots", type=int, default=3)
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080), metavar="PIXELS")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--screenshot", type=Path, metavar="PNG")
    given = parser.parse_args()
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        sys.exit("Install Chromium.")
    scene = open_scene(given.scene, 0, load_library)
    shares, voxels = surveyors.survey(scene, given.robots)
    print(f"{scene.plan.floor.area:.0f} m², {voxels} voxels, {len(scene.objects)} objects")
    with sync_playwright() as playwright:
        options = [*OFFLINE, *(["--enable-gpu"] if given.gpu else SOFTWARE_WEBGL)]
        browser = playwright.chromium.launch(executable_path=path, args=options)
        measure(browser, shares, given.size, given.screenshot)


if __name__ == "__main__":
    main()
