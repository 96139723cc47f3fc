"""`annotator serve` and `annotator demo`."""

import logging
import signal
import socket
import tempfile
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import click
from waitress.server import create_server

from annotator.cli.options import note, with_project
from annotator.cli.project import sign_in_link
from annotator.errors import Refused
from annotator.store import Project, settings
from annotator.team import people
from annotator.web import create_app, start_background_work

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, help="0 takes any free port."
)


@click.command()
@click.option("--host", default="127.0.0.1", help="0.0.0.0 serves the whole network.")
@port_option
@click.option("--url", help="The address that people use, where a proxy stands in front.")
@with_project(create=True)
def serve(project: Project, host: str, port: int, url: str | None) -> None:
    """Print the lead's sign-in link, then serve."""
    _serve(project, host, port, url)


@click.command()
@port_option
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def demo(port: int, no_browser: bool) -> None:
    """Serve a sample project, from a file of its own that is thrown away afterwards."""
    from annotator.demo import populate

    # A background thread may open the file again while the command ends.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        project = Project(Path(folder, "demo.db"), create=True)
        try:
            populate(project)
            _serve(project, "127.0.0.1", port, None, browser=not no_browser)
        finally:
            project.close_all()  # Windows cannot delete a file that is open


def _serve(project: Project, host: str, port: int, url: str | None, *, browser: bool = False) -> None:
    public = urlsplit(url or "http://localhost")
    if public.scheme not in ("http", "https") or not public.netloc:
        raise Refused("--url is a whole address, such as https://example.org/tools/gold")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no fault
    app = create_app(project, secure=public.scheme == "https")
    try:
        # Waitress's own socket would share a port that is in use, on Windows.
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        server = create_server(
            app,
            sockets=[listener],
            threads=8,
            connection_limit=500,
            url_scheme=public.scheme,
            url_prefix=public.path.rstrip("/"),
        )
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot serve on {host}:{port}: {error}. Try another --port.") from error
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    settings.save(project, address=(url or f"http://{name}:{listener.getsockname()[1]}").rstrip("/"))
    link = sign_in_link(project, people.invite_first_lead(project))
    note(f"Serving {project.path}. Ctrl+C stops it. Sign in as the lead:")
    click.echo(link)
    start_background_work(project)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl+C
    if browser:
        webbrowser.open(link)
    server.run()
