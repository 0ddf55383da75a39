"""What the viewer refuses. Every request here goes to a viewer that the test started, on 127.0.0.1."""

import signal
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import viser
from click.testing import CliRunner
from viewing import Client, lanes, messages, running, socket_to, started, until
from websockets.exceptions import InvalidStatus

from crowdforge import CrowdforgeError
from crowdforge.commands import main
from crowdforge.render import viewer
from crowdforge.render.viewer.guard import bound
from crowdforge.render.viewer.session import Session


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDFORGE_CACHE", str(folder / "cache"))
        with running(lanes(folder / "take.h5"), folder / "edits.yaml") as app:
            yield app


def get(address, path=None, **headers):
    url = urlsplit(address)
    with closing(HTTPConnection("127.0.0.1", url.port)) as connection:
        connection.request("GET", url.path if path is None else path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_it_listens_on_the_loopback_alone_and_serves_its_page_there(app):
    with closing(bound(0)) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
    status, headers, page = get(app.address)
    assert status == 200 and b"<html" in page and len(urlsplit(app.address).path) > 32
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    for host in ("127.0.0.1", "localhost"):
        with socket_to(app.address, host=host, origin=f"http://{host}:{urlsplit(app.address).port}") as own:
            assert messages(own)


@pytest.mark.parametrize(
    "path", ["/", "/index.html", "/{short}/", "/{token}x/", "/?{token}", "/{token}/../x"]
)
def test_it_refuses_a_request_without_the_token(app, path):
    token = urlsplit(app.address).path.strip("/")
    path = path.format(token=token, short=token[:-1])
    status, _, body = get(app.address, path)
    assert status == 403 and token.encode() not in body
    with pytest.raises(InvalidStatus, match="403"):
        socket_to(app.address, path)


@pytest.mark.parametrize("origin", ["http://other.invalid", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_it_refuses_a_foreign_origin_even_with_the_token(app, origin):
    assert get(app.address, Origin=origin)[0] == 403
    with pytest.raises(InvalidStatus, match="403"):
        socket_to(app.address, origin=origin)


@pytest.mark.parametrize("host", ["other.invalid", "127.0.0.1.other.invalid"])
def test_it_refuses_a_foreign_host_even_with_the_token(app, host):
    named = f"{host}:{urlsplit(app.address).port}"
    assert get(app.address, Host=named)[0] == 403
    with pytest.raises(InvalidStatus, match="403"):
        socket_to(app.address, host=host, origin=f"http://{named}")


def test_it_opens_no_tunnel_whoever_asks(app, monkeypatch):
    made = []
    # So that nothing could leave this machine, even if the guard failed.
    monkeypatch.setattr(viser._viser, "ViserTunnel", lambda *arguments: made.append(arguments))
    with socket_to(app.address) as connection:
        client = Client(connection)
        client.send("ShareUrlRequest")
        client.set("Next", "Next")
        until(lambda: app.session.playhead.index == 1)
    with pytest.raises(CrowdforgeError, match="no tunnel"):
        app.server.request_share_url()
    assert made == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_unsaved_edits_survive(stop):
    with started(lanes()) as (process, address), socket_to(address) as connection:
        client = Client(connection)
        client.set("Ids", "7003")
        client.set("Select these ids", True)
        client.set("Hide", "Hide")
        client.wait_for("has unsaved changes")
        process.send_signal(stop)
        printed, notes = process.communicate(timeout=60)
    if stop == signal.SIGINT:
        assert (
            (process.returncode, printed) == (0, "") and "They are kept" in notes and "Traceback" not in notes
        )
    assert [path.name for path in Path().iterdir()] == ["take.h5"]
    with closing(Session(Path("take.h5"), Path("edits.yaml"))) as session:
        assert session.edited.text == "hide: [7003]\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.h5", "gone.h5: no such file"),
        ("bad.yaml", "bad.yaml: not a trace"),
        ("cut.h5", "cut.h5: the trace is truncated or damaged"),
        ("take.h5 --port {port}", "Port {port} is in use"),
        ("take.h5 --port 70000", "--port should be from 0 to 65,535"),
        ("take.h5 --edits bad.yaml", "bad.yaml:2: hide[0]: no agent in take.h5 has the id 1"),
        ("take.h5 --edits take.h5", "take.h5:1: this is not UTF-8 text"),
        ("take.h5 --edits .", ".: cannot be read"),
        ("take.h5 --camera bad.yaml", "bad.yaml:2: hide: unknown key"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    Path("cut.h5").write_bytes(lanes().read_bytes()[:3000])
    Path("bad.yaml").write_text("\nhide: [1]")
    with closing(bound(0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["view", *arguments.format(port=port).split(), "--no-browser"])
    assert result.exit_code == 1 and result.stderr.startswith(message.format(port=port))


@pytest.mark.parametrize("line", ["view take.h5", "preview take.h5 -o take.html"])
@pytest.mark.parametrize("installed", [None, "1.2.0"])
def test_a_missing_extra_or_another_viser_gets_a_message(monkeypatch, line, installed):
    def version(name):
        if not installed:
            raise viewer.PackageNotFoundError(name)
        return installed

    monkeypatch.setattr(viewer, "version", version)
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 1 and "its extra, [view]" in result.stderr
