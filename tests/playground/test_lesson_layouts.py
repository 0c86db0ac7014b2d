"""What Step and Learn have on the screen at once, on a laptop and on a phone."""

import pytest
from selenium.webdriver import ActionChains

pytestmark = pytest.mark.xdist_group("lessons")

LAPTOP = 1280
PHONE = 390  # Firefox's window is never quite so narrow, but narrow enough for the phone's layout
HEIGHT = 800

IS_SEEN = """
const element = document.querySelector(arguments[0]);
const { left, right, top, bottom } = element.getBoundingClientRect();
return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
"""

CUT_OFF = """
const parts = document.querySelectorAll("#step-form :is(td, input, button), #chain math");
const isCut = (part) => part.getBoundingClientRect().right > part.closest(".card").getBoundingClientRect().right;
const overflows = (part) => part.matches("td") && part.scrollWidth > part.clientWidth;
return [...parts].filter((part) => isCut(part) || overflows(part)).map((part) => part.outerHTML);
"""

CROSSED_TEXTS = """
const pointsOf = (line) => [...Array(51).keys()].map((n) => line.getPointAtLength((line.getTotalLength() * n) / 50));
const points = [...document.querySelectorAll("#diagram line")].flatMap(pointsOf);
const holds = (box) =>
  points.some(({ x, y }) => x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height);
return [...document.querySelectorAll("#diagram text")].filter((text) => holds(text.getBBox())).length;
"""


@pytest.fixture
def on_screen(any_page):
    """Opens the page on a screen of a given width."""
    page = any_page
    window = page.get_window_size()

    def open_at(width, settings):
        if page.name == "firefox":
            toolbars = window["height"] - page.execute_script("return innerHeight")
            page.set_window_size(width, HEIGHT + toolbars)
        else:
            screen = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
            page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        page.open(settings)
        page.one("main:not([hidden]) svg text")
        return page

    yield open_at
    if page.name == "firefox":
        page.set_window_size(**window)
    else:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def unseen(page, *selectors):
    """Those that are off the screen or under something else, even in part."""
    return [selector for selector in selectors if not page.execute_script(IS_SEEN, selector)]


def click(page, selector):
    """With the pointer, since Firefox's driver will not click a group in a picture."""
    ActionChains(page, duration=0).click(page.one(selector)).perform()


def scroll_to(page, selector):
    page.execute_script("arguments[0].scrollIntoView({ block: 'center' })", page.one(selector))


def test_a_laptop_shows_the_whole_worked_example(on_screen):
    page = on_screen(LAPTOP, "view=step&stage=7")
    click(page, "#diagram .unit [data-weight=w1]")
    page.shows("#chain-title", "w1")
    assert unseen(page, "#step-next", "#diagram", "#chain .equation:first-child", "#chain .equation:last-child") == []


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_a_large_exercise_hides_no_number(on_screen, width):
    page = on_screen(width, "view=step&stage=7&step.sizes=6,3,6&step.step=2&step.patterns=2&step.momentum=0.5")
    for weight in ["#diagram .unit [data-weight=w1]", "#weights [data-weight=w36]"]:
        scroll_to(page, weight)
        click(page, weight)
        assert unseen(page, weight, "#step-next", "#chain .equation:last-child") == []
        assert page.execute_script(CUT_OFF) == []
    assert page.execute_script(CROSSED_TEXTS) == 0


def test_a_phone_shows_each_stages_result_with_the_next_button(on_screen):
    page = on_screen(PHONE, "view=step")
    for stage in page.text("#stages button").split("\n")[1:]:
        page.one("#step-next").click()
        page.shows("#stages [aria-current=true]", stage)
        unit = ".unit:has(.chosen)" if stage in ("gradients", "update") else ".active"
        assert unseen(page, "#step-next", "#stage-text", f"#diagram {unit}") == []
    scroll_to(page, "[name=w5]")
    assert page.text("#weights .chosen td:last-child") == "0.358916480"
    assert unseen(page, "[name=w5]", "#weights .chosen td:last-child", "#chain .equation:last-child") == []


def test_a_laptop_shows_a_whole_race_with_room_for_its_pictures(on_screen):
    page = on_screen(LAPTOP, "view=learn&race=true&hidden=12,12,12,12")
    assert unseen(page, "#play", "#steppers", "#curves", ".rival.a .map", ".rival.b output") == []
    assert page.one(".rival .map").size["width"] >= 320
    assert page.one("#curves").size["height"] >= 190


def test_a_phone_shows_a_rivals_map_with_its_fields_and_the_play_button(on_screen):
    page = on_screen(PHONE, "view=learn&race=true")
    scroll_to(page, ".rival.b .map")
    assert unseen(page, "#play", "#verdict", ".rival.b .map", "[name=rateB]") == []
    scroll_to(page, ".rival.b .network")
    assert unseen(page, "#play", ".rival.b .network", "#steppers") == []
