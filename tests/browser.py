"""Headless Chromium, driven through its DevTools protocol on a pair of pipes."""

import json
import os
import shutil
import subprocess

CHROMIUM = shutil.which("chromium")
FLAGS = (
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
)


class Browser:
    def __init__(self, profile):
        # Chromium reads descriptor 3 and writes descriptor 4.
        script = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        command = ["timeout", "300", "sh", "-c", script, "sh", CHROMIUM, *FLAGS, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.tab = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.tab = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Network.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium stopped"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        request = {"id": 1, "method": method, "params": parameters, **self.tab}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def show(self, path, width=1100, scheme="light", media="screen"):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", media=media, features=features)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.evaluate(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())"
        )

    def click(self, element):
        """Scrolls to the element that an expression gives, and clicks it with the mouse."""
        place = self.evaluate(
            f"""(element => {{
            element.scrollIntoView({{block: 'center'}});
            const box = element.getClientRects()[0];
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})({element})"""
        )
        for action in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **place)
        self.evaluate("new Promise(requestAnimationFrame)")

    def requests(self):
        sent = (event for event in self.events if event["method"] == "Network.requestWillBeSent")
        return [event["params"]["request"]["url"] for event in sent]

    def close(self):
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0')
