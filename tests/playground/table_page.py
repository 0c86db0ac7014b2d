"""The Your table view, as its tests work it."""

import base64

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

chromium_only = pytest.mark.parametrize("any_page", ["lasting_chromium"], ids=["chromium"], indirect=True)

# A download is taken from the page's hands, since Firefox would save it outside the test's folder.
CATCH_DOWNLOAD = """
const [button, done] = arguments;
const createAddress = URL.createObjectURL;
const reader = new FileReader();
let contents;
URL.createObjectURL = (blob) => createAddress((contents = blob));
HTMLAnchorElement.prototype.click = function () {
  URL.createObjectURL = createAddress;
  reader.onload = () => done([this.download, reader.result.split(",")[1]]);
  reader.readAsDataURL(contents);
};
button.click();
"""


def write_sheets(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def line_rows(count):
    x, z = np.random.default_rng(0).uniform(100, 300, (2, count)).round(1).tolist()
    return [["x", "z", "y"], *([a, b, 2 * a + b] for a, b in zip(x, z, strict=True))]


def write_line(path, count=40):
    """y = 2x + z"""
    header, *rows = line_rows(count)
    pl.DataFrame(rows, header, orient="row").write_csv(path)
    return path


class TablePage:
    """Each step waits until what it needs is there. Downloads arrive in `folder`."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.text = page.text
        self.shows = page.shows
        self.until = page.until

    def enter(self, lang="en"):
        self.page.open(f"view=table&lang={lang}")
        self.usable("#drop")

    def usable(self, selector):
        script = """
            const element = document.querySelector(arguments[0]);
            if (!element?.checkVisibility() || element.matches(":disabled")) return null;
            element.scrollIntoView({block: "nearest"});
            return element;
        """
        return self.until(lambda: self.page.execute_script(script, selector))

    def is_shown(self, selector):
        return self.page.execute_script("return document.querySelector(arguments[0])?.checkVisibility()", selector)

    def is_outdated(self, result):
        return self.is_shown(f"#{result}-result .if-outdated")

    def value(self, selector):
        return self.page.execute_script("return document.querySelector(arguments[0])?.value", selector)

    def roles(self):
        script = "return [...document.querySelectorAll('[data-column]')].map(({dataset: d}) => [d.column, d.role])"
        return dict(self.page.execute_script(script))

    def click(self, selector):
        self.usable(selector).send_keys(Keys.ENTER)  # unlike the mouse, it cannot miss while the page is scrolling

    def tick(self, selector):
        self.usable(selector).send_keys(Keys.SPACE)

    def type(self, selector, text):
        """It does not end with Tab, which from the last field would take Firefox's keyboard off the page."""
        field = self.usable(selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.DELETE, text)
        self.page.execute_script("arguments[0].blur()", field)

    def pick(self, selector, value):
        Select(self.usable(selector)).select_by_value(value)

    def choose(self, column, purpose, value):
        """The list is drawn anew on any change, so the menu is found and set in one step."""
        selector = f"[data-column='{column}'] [name={purpose}]"
        self.usable(selector)
        script = "const menu = document.querySelector(arguments[0]); menu.value = arguments[1]; return menu.onchange()"
        self.page.execute_script(script, selector, value)

    def drop(self, path, picker="#file"):
        self.usable(picker).send_keys(str(path))

    def open(self, path):
        self.drop(path)
        self.shows("#read-title", path.name)

    def ask_for_one_network(self, layers="3"):
        self.page.execute_script("arguments[0].open = true", self.usable("#train-form details"))
        self.type("#train-form [name=hidden]", layers)

    def train(self, run=1):
        self.click("#train")
        self.usable(f"[data-run='{run}'] [aria-pressed=true]")
        self.shows("#model-title", str(run))

    def train_one_network(self, path):
        self.open(path)
        self.ask_for_one_network()
        self.train()

    def tab(self, name):
        self.click(f"[value={name}-panel]")

    def answer(self):
        """The first number in What if."""
        return float(self.text("#answers strong").split("\n")[0].replace(",", "") or "nan")

    def download(self, place, kind, name):
        given_name, content = self.page.execute_async_script(
            CATCH_DOWNLOAD, self.usable(f"{place} [data-download={kind}]")
        )
        assert given_name == name
        path = self.folder / name
        path.write_bytes(base64.b64decode(content))
        return path
