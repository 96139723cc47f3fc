"""Fixtures that reach the product as its users do: the command, the pages, and a real browser."""

import json
import os
import re
import shutil
import threading
from html import unescape

import pytest
from click.testing import CliRunner
from flask.testing import FlaskClient
from hypothesis import HealthCheck, settings
from jinja2 import FileSystemBytecodeCache
from waitress import wasyncore
from waitress.server import create_server

from annotator.cli import main
from annotator.language import language
from annotator.model.gold import final_gold
from annotator.store import Project, dossiers, tasks
from annotator.team import people
from annotator.web import create_app
from tests.browser.network import Network
from tests.experts import Expert

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def english():
    language.set("en")


@pytest.fixture(scope="session")
def new_project_file(tmp_path_factory):
    """Copying it is much quicker than running the migrations for each test."""
    path = tmp_path_factory.mktemp("new") / "project.db"
    Project(path, create=True).close()
    return path


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def project(tmp_path, new_project_file):
    opened = Project(shutil.copy(new_project_file, tmp_path / "project.db"))
    yield opened
    opened.close()


@pytest.fixture
def demo(project):
    """The project, filled with the demo's data."""
    from annotator.demo import populate

    populate(project)
    return project


@pytest.fixture
def annotator(project, tmp_path, monkeypatch):
    """Run the command on the project. It must succeed unless `fails=True`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        result = CliRunner().invoke(
            main, ["--db", str(project.path), *map(str, arguments)], catch_exceptions=False
        )
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture
def load(annotator, tmp_path):
    """Import rows through the command: `load("run", rows, "--name", "v1")`."""

    def run(kind, rows, *options, fails=False):
        path = tmp_path / f"{kind}.jsonl"
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        return annotator("import", kind, path, *options, fails=fails)

    return run


class Client(FlaskClient):
    """A signed-in person without a browser. It sends the CSRF token, as pages do."""

    def sign_in(self, token):
        self.get(f"/in/{token}")
        page = self.get("/overview").text
        self.environ_base["HTTP_X_CSRFTOKEN"] = self.csrf = re.search(r'data-csrf="(.*?)"', page)[1]
        self.person = int(re.search(r'data-person="(\d+)"', page)[1])

    def open_agreeing(self, address):
        """The page, after agreeing to see others' labels if it asks."""
        response = self.get(address, follow_redirects=True)
        if response.status_code == 409:
            hidden = re.findall(r'name="(page|place)" value="(.*?)"', response.text)
            form = {name: unescape(value) for name, value in hidden}
            response = self.post("/reveal", data=form, follow_redirects=True)
        return response

    def read(self, address):
        """A page's words."""
        response = self.open_agreeing(address)
        assert response.status_code == 200, f"{address}: {response.status}"
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


@pytest.fixture
def app(project, compiled_templates):
    created = create_app(project)
    created.jinja_env.bytecode_cache = compiled_templates
    created.testing, created.test_client_class = True, Client
    return created


@pytest.fixture
def sign_in(app, project):
    def client(name, lead=False):
        signed_in = app.test_client()
        signed_in.sign_in(people.invite(project, name, lead=lead))
        return signed_in

    return client


@pytest.fixture
def lead(sign_in):
    return sign_in("lead", lead=True)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def network(project):
    return Network(create_app(project))


@pytest.fixture
def address(network):
    """The project, served on loopback under a path prefix, so that every browser test holds links to it."""
    server = create_server(network, host="127.0.0.1", port=0, url_prefix="/tools/gold")
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{server.effective_port}/tools/gold"
    server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
    thread.join()
    server.task_dispatcher.shutdown()


@pytest.fixture
def visit(browser, address, project):
    """Open a browser as this person, at `path` or where their link leads. A script error fails the test."""
    contexts, errors = [], []

    def page(name, path=None, *, lead=False, **context_options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1360, "height": 780}, **context_options})
        )
        opened = contexts[-1].new_page()
        opened.set_default_timeout(15_000)
        opened.on("pageerror", lambda error: errors.append(error))
        opened.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        opened.goto(f"{address}/in/{people.invite(project, name, lead=lead)}")
        if path:
            opened.goto(address + path)
        return opened

    yield page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def expert(sign_in):
    """Sign someone in and open their next step."""
    return lambda name, lead=False: Expert(sign_in(name, lead)).open()


@pytest.fixture
def gold_of(project):
    """A case's gold values for one task, in the order of their items."""

    def values(task, case=1, kind=final_gold):
        gold = kind(dossiers.one(project, case), tasks.load(project))
        settled = gold.values | dict.fromkeys(gold.disputed, "disputed")
        return [settled[item] for item in sorted((item for item in settled if item.task == task), key=str)]

    return values
