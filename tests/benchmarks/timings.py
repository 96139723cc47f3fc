"""Timing one column of the benchmark: commands, pages of a real server, and calls from Python."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import count
from multiprocessing import get_context
from statistics import median

from annotator import api
from tests.served import COMMAND, Server, Visitor

AN_ITEM = ["answerable", 1, None, None, None, None]
ids = map(str, count())


@contextmanager
def taking(samples):
    start = time.perf_counter()
    yield
    samples.append(time.perf_counter() - start)


def _run(arguments, folder):
    with taking(taken := []):
        process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        notes = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert not (status and notes), notes.decode()  # a gate that fails says so on standard output alone
    return taken[0], usage.ru_maxrss // 1024


# A command's peak memory includes that of the process that starts it, so a small one starts them all.
_starter = ProcessPoolExecutor(1, get_context("fork"))
_starter.submit(int).result()


def resident_mib(server):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)])) // 1024


class Timings:
    """The figures of one project, by name. Each method also returns what it measured."""

    def __init__(self, database):
        self.database, self.folder, self.rows = database, database.parent, {}

    def record(self, name, seconds, mib=None):
        duration = f"{seconds:.2f} s" if seconds >= 0.3 else f"{1000 * seconds:.{seconds < 0.02:d}f} ms"
        self.rows[name] = f"{duration}, {mib} MiB" if mib else duration
        return seconds, mib

    def command(self, line):
        arguments = [COMMAND, "--db", self.database, *line.split()]
        return self.record(f"`{line}`", *_starter.submit(_run, arguments, self.folder).result())

    def call(self, method, *arguments, **options):
        with api.open(self.database, create=True) as project, taking(taken := []):
            getattr(project, method)(*arguments, **options)
        return self.record(f"Python: `{method}`", taken[0])

    @contextmanager
    def served(self):
        with Server("--db", self.database, "serve") as self.server:
            self.lead = Visitor(self.server, self.server.lead_token)
            yield

    def page(self, address):
        """The median of up to five requests after the first. A save before each defeats any cache."""
        taken = []
        while len(taken) < 6 and sum(taken[1:]) < 1:
            self.lead.save(next(ids), AN_ITEM, "yes")
            self.lead.post_form("/reveal", page=address)
            with taking(taken):
                self.lead.get(address)
        return self.record(address, median(taken[1:])) if self.lead.response.status == 200 else None

    def upload(self, file, **fields):
        """What the lead waits for on the Data page: the preview, and then the import."""
        head = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{file}"\r\n\r\n'
        body = head.encode() + (self.folder / file).read_bytes() + b"\r\n--cut--\r\n"
        with taking(taken := []):
            self.lead.request(
                "POST", "/data/uploads", body, **{"Content-Type": "multipart/form-data; boundary=cut"}
            )
            address = self.lead.response.headers["Location"]
            self.lead.get(address)
        with taking(taken):
            self.lead.post_form(address, **fields)
            while "<progress" in (reply := self.lead.get(f"{address}/progress")):
                time.sleep(0.1)
        assert self.lead.response.status == 200, reply
        self.record(f"Upload and preview {file}", taken[0])
        return self.record(f"Import {file} on the page", taken[1])

    def labelling(self, token, scales, steps=40):
        """An expert answers each question of so many steps, and sends what the page would."""
        expert, saves, submits = Visitor(self.server, token), [], []
        page = expert.get("/label/")
        while len(submits) < steps and (found := re.search(r'id="state">(.*?)</script>', page)):
            state = json.loads(found[1])
            for question in state["questions"]:
                if question["asked"]:
                    change = {name: question[name] for name in ("item", "digest")}
                    with taking(saves):
                        expert.send(change | {"id": next(ids), "value": scales[question["item"][0]][-1]})
            with taking(submits):
                page = expert.post(re.search(r'data-address="(.*?)"', page)[1], **state["step"])
        self.record("Save a label", median(saves))
        return self.record("Submit, and get the next step", median(submits))
