"""Driving headless Chromium through its DevTools pipe."""

import itertools
import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    *["--no-sandbox"] * (os.geteuid() == 0),
]
PATIENCE = 300  # seconds until a browser that hangs is killed


class Chromium:
    def __init__(self, process, downloads):
        self.process, self.downloads = process, downloads
        self.numbers, self.session, self.events = itertools.count(), {}, []
        self.call(
            "Browser.setDownloadBehavior", behavior="allowAndName", downloadPath=str(downloads), eventsEnabled=True
        )
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")

    def call(self, method, **parameters):
        request = {"id": next(self.numbers), "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        return self.wait_for(lambda message: message.get("id") == request["id"])["result"]

    def wait_for(self, is_wanted):
        while not (found := [message for message in self.events if is_wanted(message)]):
            text = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                assert byte, "Chromium ended"
                text += byte
            self.events.append(json.loads(text))
            assert self.events[-1].get("method") != "Runtime.exceptionThrown", self.events.pop()
        self.events.remove(found[0])
        return found[0]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for(lambda message: message.get("method") == "Page.loadEventFired")

    def evaluate(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True, userGesture=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_until(self, condition):
        self.evaluate(f"new Promise(function check(done) {{ ({condition}) ? done() : setTimeout(check, 10, done) }})")

    def download(self, button):
        self.evaluate(f"document.querySelector('{button}').click()")
        name = self.wait_for(lambda message: message.get("method") == "Browser.downloadWillBegin")["params"]["guid"]
        self.wait_for(lambda message: [*map(message.get("params", {}).get, ("guid", "state"))] == [name, "completed"])
        return (self.downloads / name).read_text()

    def requests(self):
        return [
            each["params"]["request"]["url"]
            for each in self.events
            if each.get("method") == "Network.requestWillBeSent"
        ]


@contextmanager
def open_chromium(folder):
    program = next(filter(shutil.which, ["chromium", "chromium-browser", "google-chrome"]), None)
    if program is None:
        pytest.skip("chromium is not installed")
    on_descriptors_3_and_4 = "sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"
    command = *on_descriptors_3_and_4, program, *FLAGS, f"--user-data-dir={folder / 'profile'}"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield Chromium(process, folder)
        finally:
            watchdog.cancel()
            process.terminate()
