"""Long names on a screen and on A4 paper, in a real browser."""

import base64

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from model_report.training_report import training_report

from bpnn.report.blocks import Heading, Tabular
from bpnn.report.charts import Axis, Chart, Field, Series
from bpnn.report.page import Page

NAMES = ["Superplasticizer (component 5)(kg in a m^3 mix)", "blast_furnace_slag_kg_per_cubic_metre_of_mixture"]
CHINESE = "反应温度与催化剂用量的比值（摄氏度每克）"
TARGET = "Concrete compressive strength(MPa, megapascals)"
A4 = {"paperWidth": 8.27, "paperHeight": 11.69}

FAULTS = """
const faults = [];
for (const section of document.querySelectorAll("details")) section.open = true;
for (const plot of document.querySelectorAll(".plot")) {
  const frame = plot.getBoundingClientRect();
  const texts = [...plot.querySelectorAll("text")].filter(text => text.textContent.trim());
  const boxes = texts.map(text => text.getBoundingClientRect());
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  boxes.forEach((box, i) => {
    const beyond = [frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom];
    if (Math.max(...beyond) > 1.5) faults.push(`clipped: ${texts[i].textContent}`);
    boxes.slice(0, i).forEach((other, j) => {
      if (shared(box, other, "left", "right") > 2 && shared(box, other, "top", "bottom") > 3)
        faults.push(`overprinted: ${texts[i].textContent} and ${texts[j].textContent}`);
    });
  });
  const area = plot.querySelector(".area rect");
  if (area && (area.width.baseVal.value < 190 || area.height.baseVal.value < 100))
    faults.push(`crushed: ${plot.ariaLabel}`);
}
return faults;
"""
CELLS = "return [...document.querySelectorAll('th, td')].map(cell => cell.textContent)"


@pytest.mark.parametrize("has_classes", [False, True], ids=["numbers", "classes"])
def test_nothing_is_clipped_or_overprinted(browser, program, tmp_path, has_classes):
    a, b, c = np.random.default_rng(0).normal(size=(3, 400))
    suppliers = [f"A supplier with a rather long trading name {row % 15}" for row in range(len(a))]
    y = [f"Bearing outer race defect at the drive end {code:.0f}" for code in (2 * a + 4).clip(0, 9)]
    table = pl.DataFrame({NAMES[0]: a, NAMES[1]: 5e6 + 1e5 * b, CHINESE: c, "supplier": suppliers})
    table = table.with_columns(pl.Series(TARGET, y if has_classes else 1e4 * (a + b * c)))
    training_report(table).save(tmp_path / "r.html")
    browser.get((tmp_path / "r.html").as_uri())
    assert len(browser.find_elements("css selector", ".plot .legend")) > 3
    assert browser.execute_script(FAULTS) == []

    (tmp_path / "r.pdf").write_bytes(base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", A4)["data"]))
    printed = "".join(program("pdftotext", "-raw", "r.pdf", "-").split())
    wanted = browser.execute_script(CELLS) + [f"Effect of {name}" for name in NAMES] + [f"true {TARGET}"]
    assert [text for text in wanted if text.isascii() and "".join(text.split()) not in printed] == []


def printed(browser, page, tmp_path):
    page.save(tmp_path / "r.html")
    browser.get((tmp_path / "r.html").as_uri())
    (tmp_path / "r.pdf").write_bytes(base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", A4)["data"]))
    return "r.pdf"


@pytest.mark.parametrize("is_solid", [False, True], ids=["contours", "surface"])
def test_a_folded_picture_prints_in_colour(browser, program, tmp_path, is_solid):
    grid = np.linspace(0, 1, 16)
    chart = Chart("hill", [Field(grid, grid, np.outer(grid, grid), "z", is_solid)], Axis("x"), Axis("y"))
    file = printed(browser, Page("", "", [Heading("fold", is_folded=True), chart]), tmp_path)
    program("pdftoppm", "-png", "-singlefile", "-r", "50", file, "sheet")
    is_coloured = np.ptp(imread(tmp_path / "sheet.png")[..., :3], axis=2) > 0.1
    assert is_coloured.mean() > 0.005


def test_a_wide_table_keeps_every_column_in_print(browser, program, tmp_path):
    header = [f"ingredient_{column:02}" for column in range(30)]
    cells = [1000.5 + column for column in range(30)]
    file = printed(browser, Page("", "", [Tabular([header, cells], digits=5)]), tmp_path)
    assert {*header, *map(str, cells)} <= set(program("pdftotext", file, "-").split())


def test_a_saved_picture_has_its_title_and_long_ticks_do_not_touch(browser, tmp_path):
    values = 10_000_000.1 + np.linspace(0, 0.01, 9)
    printed(browser, Page("", "", [Chart("Drift", [Series(values, values)], Axis("x"), Axis("y"))]), tmp_path)
    assert browser.execute_script(FAULTS) == []
    browser.find_element("css selector", "button").click()
    browser.until((tmp_path / "Drift.svg").exists)
    assert ">Drift</text>" in (tmp_path / "Drift.svg").read_text("utf-8")
