"""The Step view in real browsers."""

import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import bpnn
from bpnn.studies.trace.trace import EXAMPLE, set_by_hand

pytestmark = pytest.mark.xdist_group("lessons")

READINGS = {"0,7": 0.7, "0。7": 0.7, "０．７": 0.7, "1/2": 0.5, "−0.7": -0.7, ".5e-1": 0.05, " +3 ": 3, "0,125": 0.125}
NOT_NUMBERS = ["", "0.35-", "1/0", "1/", "1/2/3", "1,000", "1,2,3", "1 2", "10²", "0x10", "Infinity", "1e999"]


def press(page, key, times=1):
    page.switch_to.active_element.send_keys(*[key] * times)


def value(page, name):
    return page.one(f"#step [name={name}]").get_property("value")


def chain(page):
    """Its letters and signs, with an equation to a line."""
    script = "return [...document.querySelectorAll('#chain .equation')].map((equation) => equation.textContent)"
    return "\n".join(page.execute_script(script))


def chain_shows(page, text):
    page.until(lambda: text in chain(page))


def test_the_chain_rule_is_mathematics_whose_numbers_wait_for_their_stage(any_page):
    page = any_page
    page.open("view=step")
    ActionChains(page, duration=0).click(page.one("#diagram .unit [data-weight=w1]")).perform()
    chain_shows(page, "δh1=(δo1×w5+δo2×w7)×∂outh1∂neth1=…")
    above, below = page.find_elements("css selector", "#chain .equation:nth-child(2) > math mfrac > *")
    assert above.rect["y"] + above.rect["height"] <= below.rect["y"]
    answers = {"hidden δ": "0.008771355", "gradients": "0.000438568", "update": "0.149780716"}
    due = []
    for stage in page.text("#stages button").split("\n")[1:]:
        page.one("#step-next").click()
        page.shows("#stages [aria-current=true]", stage)
        due += [answers[stage]] if stage in answers else []
        assert re.findall(r"(?m)=([\d.]+)$", chain(page)) == due
        assert bool(due) == bool(re.search(r"\d\.\d", chain(page)))


def test_the_chain_rule_leaves_out_nothing_of_the_traces(tab):
    net = set_by_hand(bpnn.Network((2, 2, 2), "logistic", "logistic"), EXAMPLE["weights"], EXAMPLE["biases"])
    trace = bpnn.trace(net, [[0.05, 0.1], [0, 0]], [[0.01, 0.99], [0, 0]], momentum=0.5, reduction="mean")
    tab.open("view=step&stage=7&step.patterns=2&step.momentum=0.5&step.reduction=mean&step.biases=learned")
    for name in ["w5", "b_h2"]:
        tab.one(f"#weights [data-weight={name}]").click()
        equations = set()
        for pattern in (1, 2):
            tab.one(f"#pattern-chips :nth-child({pattern})").click()
            equations |= set(chain(tab).split("\n"))
        text = trace.explain(name)
        signs = {"\n ": "", " ": "", "_": "", "/∂": "∂", "-": "−", "Σ": "∑p", "momentum": "μ", "change": "Δw"}
        for typed, typeset in signs.items():
            text = text.replace(typed, typeset)
        assert equations == set(text.split("\n"))


def test_the_worked_example(tab):
    tab.open("view=step")
    tab.shows("#diagram text", "h1\nlogistic\nw1\n0.15\nw2\n0.2\nb\n0.35")
    tab.one("#step-weights [data-weight=w1]").click()
    chain_shows(tab, "δo1×w5+δo2×w7")
    press(tab, Keys.ARROW_RIGHT, 7)
    tab.shows("#stage-text", "from 0.298371109 to 0.291027774. Next takes another step. The biases are held.")
    tab.one("#step-next").click()
    tab.shows("#diagram text", "w5\n0.3589")
    assert value(tab, "w5") == "0.4"
    tab.one("#step-back").click()
    tab.shows("#stage-text", "from 0.298371109")
    tab.one("#diagram .unit [data-weight=b_h2]").click()
    tab.one("#language").click()
    tab.shows("#chain-title", "b_h2 的链式法则")


def test_numbers_are_read_as_they_were_meant_or_not_at_all(any_page):
    page = any_page
    page.open("view=step")
    chain_shows(page, "w5")
    script = (
        "return import('/numbers.js').then(({ parseNumber }) => arguments[0].map((text) => `${parseNumber(text)}`))"
    )
    assert list(map(float, page.execute_script(script, list(READINGS)))) == list(READINGS.values())
    assert page.execute_script(script, NOT_NUMBERS) == ["NaN"] * len(NOT_NUMBERS)
    for typed, shown in [("0,7", "0.7"), ("1/2", "0.5"), ("0。7", "0.7"), ("−0.7", "−0.7")]:
        page.type("[name=w1]", typed)
        page.shows("#diagram text", f"w1\n{shown}\n")


@pytest.mark.parametrize(("typed", "complaint"), [("0.35-", "w1 needs a number"), ("", "w1 is empty")])
def test_a_faulty_field_is_named_and_nothing_moves(any_page, typed, complaint):
    page = any_page
    page.open("view=step&stage=7&step.w2=0.9")
    page.shows("#stage-text", "Each weight moves")
    page.type("[name=w1]", typed)
    page.one("#step-next").click()
    page.shows("#message", complaint)
    page.one("#step.stale [name=w1][aria-invalid=true]")
    page.type("[name=w1]", "0.25")
    page.shows("#diagram text", "w1′\n0.249")
    assert [value(page, name) for name in ("w1", "w2", "step")] == ["0.25", "0.9", "1"]
    assert not page.one("#message").is_displayed()


def test_homework_survives_a_reload_and_reset_brings_back_the_whole_example(tab):
    tab.open("view=step&stage=7")
    tab.shows("#stage-text", "0.298371109")
    Select(tab.one("#step [name=loss]")).select_by_value("hybrid")
    Select(tab.one("#step [name=biases]")).select_by_value("learned")
    tab.type("[name=w5]", "0.1234567890123456")
    tab.type("#step [name=rate]", "0.123456789")
    chain_shows(tab, "=0.123456789−0.123456789×")
    homework = chain(tab)
    tab.refresh()
    chain_shows(tab, homework)
    tab.shows("#stage-text", "The biases are updated too.")
    field = tab.one("[name=w5]")
    assert field.get_property("scrollWidth") <= field.get_property("clientWidth")
    tab.one("#step-reset").click()
    press(tab, Keys.ARROW_RIGHT, 7)
    tab.shows("#stage-text", "from 0.298371109 to 0.291027774")
    tab.back()
    chain_shows(tab, homework)


def test_a_batch_with_momentum_and_other_sizes(tab):
    """The exercise that test_trace.py works by hand."""
    tab.open("view=step&stage=7&step.output=identity&step.w1=1&step.w2=2&step.b_o1=0&step.rate=0.1&step.momentum=0.5")
    tab.shows("#stages", "hidden")
    tab.type("[name=sizes]", "2-1")
    tab.until(lambda: "hidden" not in tab.text("#stages"))
    tab.one("#add-pattern").click()
    tab.one("#add-pattern").click()
    for name, number in {"i1": 1, "i2": 0, "o1": 0, "i1_2": 9, "i1_3": 1, "i2_3": 1, "o1_3": 1}.items():
        tab.type(f"[name={name}]", number)
    tab.one("[title='Remove pattern 2']").click()
    chain_shows(tab, "=1+2=3\n")
    tab.type("#step [name=step]", "2")
    chain_shows(tab, "=0.7−0.1×2.2+0.5×(−0.3)=0.33")


def test_a_step_that_overflows_is_not_taken(tab):
    tab.open("view=step&stage=7&step.sizes=1,1&step.output=identity&step.i1=1&step.rate=1e100")
    tab.shows("#stage-text", "Each weight moves")
    tab.one("#step-next").click()
    tab.shows("#message", "overflow")
    assert value(tab, "step") == "1"
