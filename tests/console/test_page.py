"""The page in a browser, on made-up teams."""

import asyncio
import threading
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from covey.console.requests import Order, Say
from covey.core.errors import CoveyError
from covey.core.geometry import Box
from covey.team.snapshot import ObjectState, OrderState
from tests.console.made_up import CLAIM, SNAPSHOT, MadeUp, goal, robot, served

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '<img src=x onerror="document.title=1"> **b** {1+1} [a](http://other.example)'


@pytest.fixture
def panels_of(new_tab):
    """Opens the page without its scene, which is most of what it costs."""

    def open_page(url, **size):
        tab = new_tab(**size)
        tab.route("**/scene/*", lambda route: route.fulfill(body=""))
        tab.goto(url)
        expect(tab.locator("#link")).to_have_text("Live")
        return tab

    return open_page


def add(tab, text):
    tab.get_by_role("textbox", name="Goal").fill(text)
    tab.get_by_role("button", name="Add").click()


def test_words_from_the_team_stay_text(panels_of):
    hostile = replace(
        SNAPSHOT,
        team=MARKUP,
        trial=MARKUP,
        robots=(robot(MARKUP, 1.0, why=MARKUP, state=MARKUP, troubles=(MARKUP,)),),
        goals=(goal("g", MARKUP, why=f"{MARKUP}!", claim=replace(CLAIM, robot=MARKUP, crop=None)),),
        orders=(OrderState(id="o", kind="stop", acknowledged=(), unacknowledged=(MARKUP,)),),
    )
    with served(MadeUp(hostile)) as url:
        tab = panels_of(url)
        for place in ("h1", ".goal h3", ".claim", ".robot h3", ".why", "#legend", "#orders"):
            expect(tab.locator(place)).to_contain_text(MARKUP)
        expect(tab.locator("#labels span")).to_contain_text([MARKUP, MARKUP])
        assert tab.locator("a, img[src=x]").count() == 0


def test_a_program_is_shown_as_it_was_written(panels_of):
    program = f"def answer():\n    return find({MARKUP!r})"
    shown = replace(SNAPSHOT, goals=(goal("g", "mug", understood=MARKUP, program=program),))
    with served(subject := MadeUp(shown)) as url:
        tab = panels_of(url)
        expect(tab.locator(".understood")).to_contain_text(MARKUP)
        assert tab.locator(".goal pre").inner_text() == program

        tab.get_by_role("combobox").select_option("r1")
        add(tab, "the chair on your left")
        expect(tab.locator("#notices")).to_contain_text("Done.")
        assert subject.asked == [Say(do="say", text="the chair on your left", robot="r1")]


@pytest.mark.parametrize("width", [380, 900, 1920])
def test_stop_stays_in_sight_however_much_is_shown(panels_of, width):
    crowded = replace(
        SNAPSHOT,
        team="a-very-long-name-" * 4,
        robots=tuple(robot(f"r{n}", n) for n in range(20)),
        goals=tuple(goal(f"g{n}", "x" * 500) for n in range(30)),
    )
    with served(MadeUp(crowded)) as url:
        tab = panels_of(url, width=width)
        tab.locator(".robot").last.scroll_into_view_if_needed()
        expect(tab.locator("#stop")).to_be_in_viewport(ratio=1)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_labels_stand_over_their_places_and_clear_of_each_other(new_tab):
    under_their_names = ObjectState(id="o", label="lamp", box=Box((1, 2, 1.3), (1, 1, 1)))
    rug = ObjectState(id="p", label="rug", box=Box((5, 1, 0), (0.5, 0.5, 0)))
    shown = replace(
        SNAPSHOT, robots=(robot("r0", 1.0), robot("r1", 1.0)), objects=(under_their_names, rug)
    )
    with served(team := MadeUp(shown)) as url:
        tab = new_tab()
        tab.goto(url)
        labels = tab.locator("#labels span").filter(visible=True)
        expect(labels).to_have_text(["r0 · exploring", "r1 · exploring", "✓ printer", "rug"])
        lower, upper, *_ = labels.evaluate_all("all => all.map(e => e.getBoundingClientRect())")
        assert upper["bottom"] == pytest.approx(lower["top"], abs=1)

        tab.locator("[data-robot=r0]").get_by_role("button", name="Send").click()
        of_rug = labels.last.bounding_box()
        tab.mouse.click(of_rug["x"] + of_rug["width"] / 2, of_rug["y"] + of_rug["height"])
        expect(tab.locator("#notices")).to_contain_text("Done.")
        assert team.asked[0].to == pytest.approx((5, 1), abs=0.1)

        team.shown = replace(shown, robots=(robot("far", 40.0),))  # and the view follows
        expect(labels.filter(has_text="far")).to_be_in_viewport()


def test_a_stop_waits_for_neither_another_action_nor_the_map(panels_of):
    drawn = threading.Event()

    class Slow(MadeUp):
        def map(self):
            drawn.wait()
            return super().map()

        async def obey(self, request):
            if isinstance(request, Say):
                await asyncio.Event().wait()
            stop = OrderState(id="o", kind="stop", acknowledged=("r0",), unacknowledged=("r1",))
            self.shown = replace(self.shown, orders=(stop,))
            return await super().obey(request)

    with served(team := Slow()) as url:
        try:
            tab = panels_of(url)
            add(tab, "mug")
            tab.locator("#stop").click()
            expect(tab.locator("#orders")).to_contain_text("Not acknowledged by r1, which may")
            expect(tab.locator("#orders")).to_contain_text("Acknowledged by r0")
            assert team.asked == [Order(do="stop")]
        finally:
            drawn.set()


def test_a_fault_in_the_scene_is_shown_and_leaves_stop_working(panels_of):
    class Undrawable(MadeUp):
        def map(self):
            raise MemoryError

    with served(team := Undrawable()) as url:
        tab = panels_of(url)
        expect(tab.get_by_text("The 3D view is out of date")).to_be_visible()
        tab.locator("[data-robot=r1]").get_by_role("button", name="Stop").click()
        expect(tab.locator("#notices")).to_contain_text("Done.")
        assert team.asked == [Order(do="stop", id="r1")]


def test_browsers_keep_their_own_typing_and_errors(panels_of):
    class Refusing(MadeUp):
        async def obey(self, request):
            self.shown = replace(self.shown, goals=(*self.shown.goals, goal("g9", "kettle")))
            raise CoveyError("No robot confirmed it.")

    with served(Refusing()) as url:
        mine, yours = panels_of(url), panels_of(url)
        yours.locator("#words").press_sequentially("half a wo")
        add(mine, "sofa")
        expect(mine.locator("#notices")).to_contain_text("No robot confirmed it.")
        expect(mine.locator("#words")).to_have_value("sofa")  # to try again

        expect(yours.locator(".goal h3").first).to_have_text("kettle")
        yours.keyboard.type("rd")
        expect(yours.locator("#words")).to_have_value("half a word")
        assert not yours.locator("#notices .banner").count()


def test_the_page_shows_that_its_console_has_gone_and_finds_the_next(panels_of):
    token = "a-token-of-enough-letters"
    with served(MadeUp(), token) as url:
        tab = panels_of(url)
    assert token in url
    assert token not in tab.url
    expect(tab.locator("#alarm")).to_contain_text("The console is not answering")
    tab.locator("#stop").click()
    expect(tab.locator("#notices")).to_contain_text("not sent. If a robot may be moving")

    with served(team := MadeUp(), token, urlsplit(url).port):
        expect(tab.locator("#link")).to_have_text("Live")
        expect(tab.locator("#alarm")).to_be_hidden()
        assert not team.asked


def test_a_console_that_hangs_does_not_look_live(panels_of):
    awake = threading.Event()

    class Hanging(MadeUp):
        def status(self):
            awake.wait()
            return super().status()

    awake.set()
    with served(Hanging()) as url:
        tab = panels_of(url)
        awake.clear()
        try:
            expect(tab.locator("#link")).to_have_text("No console")
        finally:
            awake.set()
        expect(tab.locator("#link")).to_have_text("Live")
