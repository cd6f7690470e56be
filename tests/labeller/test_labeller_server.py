"""Whom the labeller answers, what it can reach, and its command."""

import re
import webbrowser
from concurrent.futures import Future

import pytest
from corpus_factory import lay_out
from labeller_helpers import YES, ask, bursts, send, serving

from asrkit.cli.dispatch import run
from asrkit.formats.audio import write_wav
from asrkit.labeller.messages import UPLOAD_LIMIT, Request
from asrkit.labeller.server import KEY_HEADER, Server


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "takes") as server:
        yield server


def test_it_listens_on_loopback_with_a_new_key_each_time(tmp_path, server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    with serving(tmp_path) as other:
        assert send(other, "POST", "/api/overview", b"{}", {KEY_HEADER: server.key}).status == 403


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:{port}", 200),
        ("Origin", "http://127.0.0.1:{port}", 200),
        ("Host", "other.invalid:{port}", 403),
        ("Host", "127.0.0.1", 403),
        ("Origin", "http://other.invalid", 403),
        ("Origin", "http://127.0.0.1:{port}0", 403),
        ("Origin", "null", 403),
    ],
)
def test_hosts_and_origins(server, header, value, status):
    headers = {header: value.format(port=server.port)}
    assert send(server, "GET", "/", None, headers).status == status
    assert send(server, "POST", "/api/overview", b"{}", headers).status == status


@pytest.mark.parametrize("key", [None, "", "wrong", "é"])
def test_no_action_runs_without_the_key(server, key):
    for action in server.labeller.actions:
        assert send(server, "POST", f"/api/{action}", b"{}", {KEY_HEADER: key}).status == 403


def test_the_page_holds_no_key_and_may_load_only_its_own_files(server):
    page = send(server, "GET", "/", None, {KEY_HEADER: None})
    assert server.key.encode() not in page.body
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert {source for part in policy.split(";") for source in part.split()[1:]} == {
        "'none'",
        "'self'",
    }


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/api/overview", "/a.wav"])
def test_only_the_page_can_be_fetched(tmp_path, server, path):
    write_wav(tmp_path / "takes" / "a.wav", bursts())
    assert send(server, "GET", path).status == 404


@pytest.mark.parametrize("length", [str(UPLOAD_LIMIT + 1), "-1", "x", "9" * 5000])
def test_a_long_upload_is_refused_before_it_is_read(server, length):
    response = send(server, "POST", "/api/record", None, {"Content-Length": length})
    assert (response.status, b"64 MB" in response.body) == (413, True)


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"\xff", b'{"name": 5}', b'{"name": "a\\u0000.wav"}', b"[" * 9999]
)
def test_a_malformed_request_gets_a_message(server, body):
    response = send(server, "POST", "/api/open", body)
    assert (response.status, b"Reload" in response.body) == (400, True)


def test_no_path_or_link_leads_outside(tmp_path, server):
    takes = lay_out(tmp_path / "takes", {"own.wav": None, "sig/b.wav": None, "c.wav": None})
    outside = lay_out(tmp_path / "outside", {"a.wav": None, "a.lab": YES})
    before = {path: path.read_bytes() for path in outside.iterdir()}
    links = {"link.wav": "a.wav", "own.lab": "a.lab", "c.lab": "new.lab", "lab": "", "in": ""}
    for name, target in links.items():
        (takes / name).symlink_to(outside / target)
    paths = ["../outside/a.wav", str(outside / "a.wav"), "link.wav", "in/a.wav"]
    for name in paths:
        assert "outside the folder" in ask(server, "samples", name=name)["error"]
    for name in [*paths, "own.wav", "sig/b.wav", "c.wav"]:
        for action in ["open", "save"]:
            answer = ask(server, action, name=name, segments=[[0, 1, "x"]], replace=True)
            assert "outside the folder" in answer["error"], (action, name)
    assert {take["state"] for take in ask(server, "overview")["takes"]} == {"faulty"}
    assert "outside the folder" in ask(server, "discard", name="in/a.wav")["error"]
    (takes / ".discarded").symlink_to(outside)
    assert "outside the folder" in ask(server, "discard", name="sig/b.wav")["error"]
    assert {path: path.read_bytes() for path in outside.iterdir()} == before


@pytest.fixture
def label(monkeypatch):
    """Runs the command up to its first Ctrl+C, and gives the labeller that it served."""
    served = []

    def interrupt(server):
        served.append(server.labeller)
        raise KeyboardInterrupt

    def start(*arguments):
        monkeypatch.setattr(Server, "serve_forever", interrupt)
        assert run(["label", *map(str, arguments)]) == 0
        return served[-1]

    return start


def test_the_command_makes_the_folder_and_opens_the_browser(tmp_path, label, capsys, monkeypatch):
    opened = Future()
    monkeypatch.setattr(webbrowser, "open", opened.set_result)
    assert label(tmp_path / "new" / "录音 {1}").rate == 16000
    assert (tmp_path / "new" / "录音 {1}").is_dir()
    assert re.search(r"http://127\.0\.0\.1:\d+/#\S{32}", capsys.readouterr().out)[0] == (
        opened.result(timeout=10)
    )


def test_the_command_follows_the_folder_unless_told_otherwise(tmp_path, label, capsys):
    lay_out(tmp_path, {"a.wav": None, "prompts.txt": "yes\nno\n", "other.list": "零\n"})
    labeller = label(tmp_path, "--no-browser")
    assert (labeller.prompts, labeller.rate, capsys.readouterr().err) == (["yes", "no"], 8000, "")
    lay_out(tmp_path, {"manifest.csv": "audio,text\n"})
    labeller = label(
        tmp_path, "--no-browser", "--prompts", tmp_path / "other.list", "--rate", 22050
    )
    assert (labeller.prompts, labeller.rate) == (["零"], 22050)
    assert "manifest" in capsys.readouterr().err


def test_the_command_opens_a_file_or_records_it(tmp_path, label):
    lay_out(tmp_path, {"sig/a.wav": None, "lab/a.lab": "yes\n"})
    assert label(tmp_path / "sig" / "a.wav", "--no-browser").overview(None)["first"] == "sig/a.wav"
    labeller = label(tmp_path / "sig" / "no_3.sig", "--no-browser")
    assert labeller.prompts == ["no"]
    take = Request(words=["no"], samples=(bursts().samples / 32768).astype("<f4").tobytes())
    assert [labeller.record(take)["name"] for _ in range(2)] == ["sig/no_3.sig", "no_04.wav"]
    assert (tmp_path / "sig" / "no_3.sig").read_bytes()[:4] == (8000).to_bytes(4)
    assert " no\n" in (tmp_path / "lab" / "no_3.lab").read_text()


def test_the_command_names_what_stops_it(tmp_path, server, capsys):
    lay_out(tmp_path, {"a.wav": None, "a.txt": "yes"})
    for arguments, cause in [
        ([tmp_path / "a.txt"], "is a file but no recording"),
        ([tmp_path / "new.mp3"], "must end in .wav or .sig"),
        ([tmp_path, "--encoding", "morse"], "no known text encoding"),
        ([tmp_path, "--lexicon", tmp_path / "a.txt"], "name that with --model"),
        ([tmp_path, "--alignments", tmp_path / "absent"], "name the --output"),
        ([tmp_path, "--alignments", tmp_path / "takes"], "such as a.TextGrid"),
        ([tmp_path, "--port", server.port], "choose another with --port"),
        ([tmp_path, "--prompts", tmp_path / "absent.txt"], "absent.txt: cannot be read"),
        ([tmp_path, "--model", tmp_path / "absent"], "absent: "),
    ]:
        assert run(["label", "--no-browser", *map(str, arguments)]) == 1
        assert cause in capsys.readouterr().err
