"""A server of the tests' own on loopback, and a browser that is on its page."""

import http.client
import json
import threading
from contextlib import contextmanager

import browsers
import pytest
from selenium.webdriver import Keys
from table_page import TablePage

from bpnn.playground import server


@pytest.fixture(scope="session")
def serving():
    """`with serving() as port` runs a server. Given a port, it stands for a restart."""

    @contextmanager
    def serve(port=0):
        with server.listen(port) as listener:
            running = server.make_server(listener)
            thread = threading.Thread(target=running.run, args=[[listener]])
            thread.start()
            try:
                yield listener.getsockname()[1]
            finally:
                running.should_exit = True
                thread.join()

    return serve


@pytest.fixture(scope="session")
def port(serving):
    with serving() as number:
        yield number


@pytest.fixture
def page(browser, port):
    """A Chromium of the test's own, which downloads to its folder."""
    return _at_playground(browser, port)


@pytest.fixture(scope="session")
def lasting_chromium(port, tmp_path_factory):
    with browsers.chromium(downloads=tmp_path_factory.mktemp("downloads")) as session:
        yield _at_playground(session, port)


@pytest.fixture(scope="session")
def lasting_firefox(port):
    with browsers.firefox() as session:
        yield _at_playground(session, port)


@pytest.fixture
def tab(lasting_chromium):
    """Quicker than `page`, for a view that keeps nothing in the browser but its address."""
    yield lasting_chromium
    errors = lasting_chromium.get_log("browser")
    lasting_chromium.get("about:blank")
    lasting_chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert errors == []


@pytest.fixture(params=["lasting_chromium", "lasting_firefox"], ids=["chromium", "firefox"])
def any_page(request):
    """Browsers differ in what they make of typing."""
    session = request.getfixturevalue(request.param)
    yield session
    session.get("about:blank")


@pytest.fixture
def view(any_page, port, tmp_path):
    """Your table, in each browser, as a new tab finds it."""
    any_page.get(f"http://127.0.0.1:{port}/style.css")
    any_page.execute_script("sessionStorage.clear()")
    view = TablePage(any_page, tmp_path)
    view.enter()
    yield view
    any_page.get("about:blank")
    if any_page.name == "chrome":
        any_page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        assert [entry for entry in any_page.get_log("browser") if entry["source"] != "network"] == []


def _at_playground(browser, port):
    def type_over(selector, text):
        field = browser.one(selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.DELETE, text, Keys.TAB)

    browser.one = lambda selector: browser.until(lambda: browser.find_element("css selector", selector))
    browser.text = lambda selector: browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText ?? e.textContent).join('\\n')",
        selector,
    )
    browser.shows = lambda selector, text: browser.until(lambda: text in browser.text(selector))
    browser.open = lambda settings: browser.get(f"http://127.0.0.1:{port}/#{settings}")
    browser.type = type_over
    return browser


@pytest.fixture
def send(port):
    """Asks without a browser, and returns the status and the body. With a body to send, it is a POST."""

    def request(path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request(
            "GET" if body is None else "POST", path, json.dumps(body) if isinstance(body, dict) else body, headers
        )
        response = connection.getresponse()
        return response.status, response.read()

    return request
