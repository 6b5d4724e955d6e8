"""`covey view` in a browser, against a simulated team. The tests are one session, in order."""

import json
import math
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from tests.live_team import MOST_WRONG_CLAIMS
from tests.voice import speak

expect = pytest.importorskip("playwright.sync_api").expect

FOUND_MS = 600_000  # for a loaded machine


@contextmanager
def covey_view(source, *options):
    command = [sys.executable, "-m", "covey", "view", str(source), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()


class Session:
    """A tab that notes every address it asks for, and every fault."""

    def __init__(self, browser, url, shots):
        self.url, self.shots, self.asked, self.faults = url, shots, [], []
        self.tab = tab = browser.new_page(viewport={"width": 1200, "height": 700})
        tab.set_default_timeout(120_000)
        tab.context.on("request", lambda request: self.asked.append(request.url))
        tab.on("websocket", lambda socket: self.asked.append(socket.url))
        tab.on("pageerror", lambda error: self.faults.append(error.message))
        tab.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        tab.goto(url)

    def press(self, name, within="body"):
        self.tab.locator(within).get_by_role("button", name=name, exact=True).click()

    def say(self, text):
        self.tab.locator("#words").fill(text)
        self.tab.keyboard.press("Enter")

    def goal(self, text):
        return self.tab.locator(".goal", has=self.tab.get_by_role("heading", name=text))

    def wait_for_points(self, condition):
        """Until the number of the map's points in the last frame meets it."""
        drawn = "frames[0].__viserTestpoints?.rendererInfo.render.points"
        self.tab.wait_for_function(f"() => {drawn} {condition}", polling=200)

    def shoot(self, name):
        self.tab.screenshot(path=self.shots / f"{name}.png")


@pytest.fixture(scope="module")
def session(browser, live_team, tmp_path_factory):
    with covey_view(live_team.config, "--timeout", "120") as (url, process):
        opened = Session(browser, url, tmp_path_factory.mktemp("screenshots"))
        opened.process = process
        yield opened
        opened.tab.close()


def is_loaded(picture):
    expect(picture).to_be_visible()
    return picture.evaluate("image => image.decode().then(() => image.naturalWidth > 0)")


def place_in(claim):
    return tuple(map(float, re.search(r"at (\S+), (-?[\d.]+)", claim.inner_text()).groups()))


def is_near(thing, place):
    return math.dist(thing["center"][:2], place) < 1.0


def test_it_shows_the_team(session):
    expect(session.tab.locator("#link")).to_have_text("Live")
    expect(session.tab.locator(".robot h3")).to_have_text(["r0", "r1"])
    expect(session.tab.locator("[data-robot=r0] dl")).to_contain_text("kB/s")
    scene = session.tab.frame_locator("#scene")
    expect(scene.locator("canvas[data-engine]")).to_be_visible()
    expect(scene.get_by_role("button")).to_have_count(0)  # none of viser's own


def test_bad_goals_are_refused_in_plain_words(session):
    session.press("Add")
    expect(session.tab.locator("#notices")).to_contain_text("The goal is empty")
    text = {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"not a picture"}
    session.tab.locator("#photo").set_input_files(text)
    expect(session.tab.locator("#notices")).to_contain_text(re.compile("notes.jpg.*picture"))
    expect(session.tab.locator("#notices .banner")).to_have_count(1)  # the last try's has gone
    session.say("tell me a joke")
    expect(session.tab.locator("#notices")).to_contain_text("can only go to things and places")
    session.press("Dismiss")
    expect(session.tab.locator(".goal")).to_have_count(0)


def test_a_goal_by_text_and_one_by_photo_are_found(session, live_team):
    session.say("toilet")
    with session.tab.expect_file_chooser() as choosing:
        session.press("Photo")
    choosing.value.set_files(live_team.photo)

    toilets = [each for each in live_team.things if each["label"] == "toilet"]
    for text, targets in (("toilet", toilets), (live_team.photo.name, [live_team.pictured])):
        goal = session.goal(text)
        for rejected in range(1, MOST_WRONG_CLAIMS + 2):
            expect(goal.locator(".chip")).to_have_text("found", timeout=FOUND_MS)
            if any(is_near(each, place_in(goal.locator(".claim"))) for each in targets):
                break
            assert text != "toilet"
            assert rejected <= MOST_WRONG_CLAIMS
            goal.get_by_role("button", name="Reject").click()
            expect(goal).to_contain_text(re.compile(f"{rejected} claims? rejected"))
        assert is_loaded(goal.locator(".claim img"))
    assert is_loaded(session.goal(live_team.photo.name).locator(".photo"))
    session.wait_for_points("> 10000")
    session.shoot("found")


def test_a_camera_shows_on_request(session):
    session.press("Camera", "[data-robot=r0]")
    expect(session.tab.locator("[data-robot=r0] .camera")).to_be_visible()
    session.shoot("camera")
    session.press("Camera", "[data-robot=r0]")
    expect(session.tab.locator("[data-robot=r0] .camera")).to_be_hidden()


def test_a_rejected_claim_is_passed_over_and_the_goal_can_be_cancelled(session):
    goal = session.goal("toilet")
    goal.get_by_role("button", name="Reject").click()
    expect(goal).to_contain_text(re.compile(r"\d claims? rejected"))
    expect(goal.locator(".chip")).not_to_have_text("found")
    goal.get_by_role("button", name="Candidates").click()
    expect(goal.locator(".candidates")).to_contain_text("rejected")
    session.shoot("rejected")
    goal.get_by_role("button", name="Cancel").click()
    expect(goal.locator(".chip")).to_have_text("cancelled")


def test_a_place_is_drawn_and_a_mission_takes_its_event(session):
    session.say("wait for the bell, then go 1 m in front of the toilet")
    mission, place = session.tab.locator(".plan"), session.goal("1 m in front of the toilet")
    expect(mission.locator(".steps")).to_have_text("to come place: 1 m in front of: toilet")
    expect(mission.locator(".understood")).to_have_text("Understood: wait for bell, then place")
    session.press("Raise bell")
    expect(mission.locator(".chip")).to_have_text("complete", timeout=FOUND_MS)
    expect(place.locator(".understood")).to_contain_text("place: 1 m in front of: toilet")
    expect(place.locator(".claim")).to_contain_text(re.compile(r"stopped \S+ m from it"))
    session.shoot("place")


@pytest.mark.models
def test_a_recording_is_heard(session, tmp_path):
    with session.tab.expect_file_chooser() as choosing:
        session.press("Speech")
    choosing.value.set_files(speak("go to the window", tmp_path / "said.wav"))
    goal = session.goal("go to the window")
    expect(goal.locator(".understood")).to_have_text("Understood: window")
    goal.get_by_role("button", name="Cancel").click()
    expect(goal.locator(".chip")).to_have_text("cancelled")


def test_a_robot_is_sent_by_a_click_and_then_home(session):
    session.press("Send", "[data-robot=r1]")
    expect(session.tab.locator("#aiming")).to_contain_text("send r1")
    session.tab.locator("#scene").click()
    expect(session.tab.locator("#notices")).to_contain_text("r1 acknowledged the send order")
    state = session.tab.locator("[data-robot=r1] .chip")
    expect(state).to_have_text("where it was sent", timeout=FOUND_MS)
    session.shoot("sent")
    session.press("Home", "[data-robot=r1]")
    expect(state).to_have_text("at home", timeout=FOUND_MS)


def test_the_team_is_stopped_and_resumed(session):
    session.press("Stop all")
    expect(session.tab.locator("#orders")).to_contain_text("Acknowledged by r0, r1")
    expect(session.tab.locator(".robot .chip")).to_have_text(["stopped", "stopped"])
    session.shoot("stopped")
    session.press("Resume all")
    expect(session.tab.locator("#orders .banner")).to_have_count(0)
    expect(session.tab.locator(".robot .chip", has_text="stopped")).to_have_count(0)


def test_a_stop_names_the_robot_that_has_not_acknowledged_it(session, live_team):
    children = psutil.Process(live_team.process.pid).children()
    r1 = next(each for each in children if each.cmdline()[-1].endswith("r1.toml"))
    r1.suspend()
    try:
        session.press("Stop all")
        expect(session.tab.locator("#orders")).to_contain_text("Not acknowledged by")
        expect(session.tab.locator("[data-robot=r1] .chip")).to_have_text("not heard")
        expect(session.tab.locator("#orders b")).to_contain_text("r1, which may still be moving")
        session.shoot("unacknowledged")
    finally:
        r1.resume()
    expect(session.tab.locator("#orders")).to_contain_text("Acknowledged by r0, r1")


def test_it_asked_nothing_of_another_host_and_met_no_fault(session):
    remote = [each for each in map(urlsplit, session.asked) if each.scheme not in ("data", "blob")]
    assert {each.scheme for each in remote} == {"http", "ws"}
    assert {each.netloc for each in remote} == {urlsplit(session.url).netloc}
    assert not session.faults  # among which would be whatever the page's policy had blocked


def test_it_does_not_look_live_once_the_team_has_gone(session, live_team):
    live_team.end()
    expect(session.tab.locator("#alarm")).to_contain_text("The team is out of reach")
    session.press("Resume all")
    expect(session.tab.locator("#notices")).to_contain_text("No robot is in reach")
    session.shoot("out-of-reach")

    session.process.send_signal(signal.SIGINT)
    assert session.process.wait(120) == 0
    expect(session.tab.locator("#alarm")).to_contain_text("The console is not answering")


def test_the_finished_run_can_be_played(session, live_team):
    goals = json.loads((live_team.folder / "result.json").read_text())["goals"]
    (status,) = (goal["status"] for goal in goals if goal["kind"] == "photo")  # or only "claimed"
    with covey_view(live_team.folder, "--json") as (printed, _):
        tab = session.tab
        found = tab.locator(f".goal[data-status={status}]", has_text=live_team.photo.name)
        tab.goto(json.loads(printed)["url"])
        expect(tab.locator("#link")).to_have_text("Recording, modelled perception")
        expect(found).to_have_count(1)
        expect(tab.locator(".plan .chip")).to_have_text("complete")
        expect(tab.locator("#stop")).to_be_hidden()
        session.wait_for_points("> 20000")

        tab.get_by_role("slider", name="Time").press("Home")
        expect(tab.locator("#clock output")).to_contain_text("0:00 /")
        expect(found).to_have_count(0)
        session.wait_for_points("< 10000")

        session.press("16x")
        session.press("Play")
        expect(found).not_to_have_count(0)
        expect(tab.locator("#clock output")).to_have_text(re.compile(r"(\S+) / \1"))
        expect(tab.locator("[data-do=play]")).to_have_text("Play", use_inner_text=True)
        session.wait_for_points("> 20000")
        session.shoot("playback")
