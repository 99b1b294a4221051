"""One headless Chromium for the report's tests, driven by the DevTools protocol over pipes."""

import json
import os
import select
import shutil
import subprocess
import time
from itertools import count

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --remote-debugging-pipe
    --window-size=1080,900""".split()
TIMEOUT_SECONDS = 60
SHIFT_MODIFIER = 8
# A background tab draws no frames.
NEXT_FRAME = """new Promise((resolve) => {
  if (document.hidden) resolve();
  requestAnimationFrame(() => requestAnimationFrame(resolve));
})"""
# Returns the viewport coordinates of the left edge of a substring of an element's text.
LOCATE_TEXT = """(selector, text) => {
  const element = document.querySelector(selector);
  let index = element.textContent.indexOf(text);
  if (index < 0) throw new Error(`${selector} does not contain ${text}`);
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (index >= walker.nextNode().length) index -= walker.currentNode.length;
  const range = new Range();
  range.setStart(walker.currentNode, index);
  range.setEnd(walker.currentNode, index + String.fromCodePoint(text.codePointAt(0)).length);
  const { left, top, height } = range.getBoundingClientRect();
  return { x: left + 1, y: top + height / 2 };
}"""


class Browser:
    """A Chromium process whose profile and downloads are in `directory`."""

    def __init__(self, directory):
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = [CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={directory / 'profile'}"]
        # Chromium reads commands from descriptor 3, and writes responses to descriptor 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._message_ids = count(1)
        self._buffer = b""
        self.events = []
        self.download_directory = directory / "downloads"
        self.send_command(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            downloadPath=str(self.download_directory),
            eventsEnabled=True,
        )

    def send_command(self, method, session_id=None, **params):
        message = {"id": next(self._message_ids), "method": method, "params": params}
        message |= {"sessionId": session_id} if session_id else {}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (response := self._read_message()).get("id") != message["id"]:
            self.events.append(response)
        assert "error" not in response, response
        return response["result"]

    def wait_for_event(self, method, session_id=None, **params):
        """Consumes the first event `method` that has `params`, and returns all its parameters."""
        while True:
            for event in self.events:
                is_match = (event["method"], event.get("sessionId")) == (method, session_id)
                if is_match and params.items() <= event["params"].items():
                    self.events.remove(event)
                    return event["params"]
            self.events.append(self._read_message())

    def close(self):
        try:
            self._process.communicate(timeout=TIMEOUT_SECONDS)  # it exits when its input closes
        finally:
            self._process.kill()

    def _read_message(self):
        while b"\0" not in self._buffer:
            assert select.select([self._process.stdout], [], [], TIMEOUT_SECONDS)[0], "timeout"
            chunk = os.read(self._process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium exited"
            self._buffer += chunk
        message, self._buffer = self._buffer.split(b"\0", 1)
        return json.loads(message)


class Tab:
    """A tab of `browser`, in which `init_script` runs before each page's own script."""

    def __init__(self, browser, init_script=""):
        self._browser = browser
        target = browser.send_command("Target.createTarget", url="about:blank")
        self.target_id = target["targetId"]
        session = browser.send_command("Target.attachToTarget", flatten=True, **target)
        self._session_id = session["sessionId"]
        self.send_command("Page.enable")
        self.send_command("Runtime.enable")
        self.send_command("Page.addScriptToEvaluateOnNewDocument", source=init_script)

    def send_command(self, method, **params):
        return self._browser.send_command(method, self._session_id, **params)

    def load_page(self, page):
        self.evaluate("window.isStale = true")
        self.send_command("Page.navigate", url=page.as_uri())
        self.wait_until("!window.isStale && document.readyState === 'complete'")
        self._wait_for_frame()  # a reload restores the scroll position asynchronously

    def evaluate(self, expression):
        response = self.send_command("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in response, response
        return response["result"].get("value")

    def wait_until(self, expression):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self.evaluate(expression):
            assert time.monotonic() < deadline, f"timeout: {expression}"
            time.sleep(0.01)

    def get_texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => e.textContent)"
        )

    def press_keys(self, keys):
        """Presses the space-separated `keys`, such as `s Shift+ArrowRight Enter`."""
        for key in keys.split():
            modifiers = SHIFT_MODIFIER if key.startswith("Shift+") else 0
            params = {"key": key.removeprefix("Shift+"), "modifiers": modifiers}
            text = key if len(key) == 1 else ""
            self.send_command("Input.dispatchKeyEvent", type="keyDown", text=text, **params)

    def click_element(self, selector):
        self._scroll_to_element(selector)
        box = self.evaluate(
            f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()"
        )
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self._send_mouse_events(mousePressed=point, mouseReleased=point)

    def drag_mouse(self, selector, from_text, to_text):
        """Drags from the start of `from_text` to that of `to_text`, in the element `selector`."""
        self._scroll_to_element(selector)
        start, end = (
            self.evaluate(f"({LOCATE_TEXT})(...{json.dumps([selector, text])})")
            for text in (from_text, to_text)
        )
        self._send_mouse_events(mousePressed=start, mouseMoved=end, mouseReleased=end)

    def wait_for_download(self):
        """Returns the path of the next download, under the name that the page gave it."""
        download = self._browser.wait_for_event("Browser.downloadWillBegin")
        guid = download["guid"]
        self._browser.wait_for_event("Browser.downloadProgress", guid=guid, state="completed")
        path = self._browser.download_directory / guid
        return path.replace(path.with_name(download["suggestedFilename"]))

    def _scroll_to_element(self, selector):
        self.evaluate(
            f"document.querySelector({json.dumps(selector)}).scrollIntoView({{ block: 'center' }})"
        )
        self._wait_for_frame()

    def _wait_for_frame(self):
        self.send_command("Runtime.evaluate", expression=NEXT_FRAME, awaitPromise=True)

    def _send_mouse_events(self, **points_by_type):
        for event_type, point in points_by_type.items():
            self.send_command(
                "Input.dispatchMouseEvent", type=event_type, button="left", clickCount=1, **point
            )


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs `chromium` on PATH")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture(scope="session")
def shared_tab(browser):
    return Tab(browser)


@pytest.fixture
def open_tab(browser, shared_tab):
    """Loads a page. Afterwards, clears localStorage and fails on any uncaught exception.

    A new tab starts a process, so the shared one is the default.
    """
    new_tabs = []

    def open_page(page, is_new=False, init_script=""):
        tab = Tab(browser, init_script) if is_new else shared_tab
        new_tabs.extend([tab] if is_new else [])
        tab.load_page(page)
        return tab

    yield open_page
    for tab in new_tabs:
        browser.send_command("Target.closeTarget", targetId=tab.target_id)
    shared_tab.send_command("Page.bringToFront")
    # A failed write would make the page ask for confirmation before the next navigation.
    shared_tab.evaluate("try { localStorage.clear(); unsavedValues.clear() } catch {}")
    events, browser.events = browser.events, []
    assert not [event for event in events if event["method"] == "Runtime.exceptionThrown"]
