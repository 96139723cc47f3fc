"""The installed command as a real process on loopback, and a person who talks to it over HTTP."""

import json
import re
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

COMMAND = Path(sys.executable).with_name("annotator")


class Server:
    def __init__(self, *arguments, **options):
        self.process = subprocess.Popen(
            [COMMAND, *arguments, "--port", "0"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            **options,
        )
        self.link = self.process.stdout.readline().strip()
        assert self.link, "the server did not start"
        self.port, self.lead_token = urlsplit(self.link).port, self.link.rsplit("/", 1)[1]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.communicate()


class Visitor:
    def __init__(self, server, token):
        self.connection = HTTPConnection("127.0.0.1", server.port, timeout=300)
        self.headers = {}
        self.request("GET", f"/in/{token}")
        page = self.get("/cases/new")
        self.headers["X-CSRFToken"] = re.search(r'data-csrf="(.*?)"', page)[1]
        self.person = int(re.search(r'data-person="(\d+)"', page)[1])

    def request(self, method, address, body=None, **headers):
        self.connection.request(method, address, body, self.headers | headers)
        self.response = self.connection.getresponse()
        if cookie := self.response.headers["Set-Cookie"]:
            self.headers["Cookie"] = cookie.split(";")[0]
        return self.response.read().decode(errors="replace")

    def get(self, address):
        return self.request("GET", address)

    def post_form(self, address, **fields):
        return self.request(
            "POST", address, urlencode(fields), **{"Content-Type": "application/x-www-form-urlencoded"}
        )

    def post(self, address, **body):
        headers = {"Content-Type": "application/json", "HX-Request-Type": "partial"}
        text = self.request("POST", address, json.dumps({"person": self.person, **body}).encode(), **headers)
        assert self.response.status == 200, text
        return text

    def send(self, *changes):
        assert json.loads(self.post("/label/changes", changes=changes)) == {"refusals": []}

    def save(self, id, item, value):
        self.send({"id": id, "item": item, "value": value})
