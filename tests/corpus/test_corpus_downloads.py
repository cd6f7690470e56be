import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.errors import InputError

YESNO = {f"waves_yesno/{'_'.join(f'{n:08b}')}.wav": b"audio" for n in range(60)}
FSDD = {
    f"fsdd-1a2b/recordings/{digit}_{speaker}_{take}.wav": b""
    for digit in range(10)
    for speaker in "abcdef"
    for take in range(50)
}
AN4 = {f"an4-1a2b/wav/s/{n}.wav": b"" for n in range(1078)}
for split, names in ("train", range(948)), ("test", range(948, 1078)):
    AN4[f"an4-1a2b/etc/an4_{split}.fileids"] = "".join(f"s/{n}\n" for n in names).encode()
    AN4[f"an4-1a2b/etc/an4_{split}.transcription"] = "".join(f"GO ({n})\n" for n in names).encode()


def packed(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Loads a corpus from a server on loopback that offers the given archive, or nothing."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def fetch(name, archive):
        (tmp_path / "archive").unlink(missing_ok=True)
        if archive is not None:
            (tmp_path / "archive").write_bytes(archive)
        url = f"http://127.0.0.1:{server.server_port}/archive"
        return load_corpus(CorpusSettings(format=name, url=url, download_to=f"{tmp_path}/to"))

    yield fetch
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "files", "count"), [("yesno", YESNO, 60), ("fsdd", FSDD, 3000), ("an4", AN4, 1078)]
)
def test_a_corpus_is_fetched_once(tmp_path, download, name, files, count):
    corpus = download(name, packed(files))
    assert len(corpus.utterances) == count
    assert [path.name for path in (tmp_path / "to").iterdir()] == [name]
    assert download(name, None) == corpus


FAULTS = {
    "404": None,
    "Not a gzipped file": b"<html>Sign in</html>",
    "ended before": packed(YESNO)[:-4],
    "59 recordings": packed(dict(list(YESNO.items())[1:])),
    "layout": packed({"README": b""}),
    "outside": packed({"../../stray": b"", **YESNO}),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_download_leaves_nothing(tmp_path, download, cause):
    with pytest.raises(InputError, match=f"{cause}.*corpus.url"):
        download("yesno", FAULTS[cause])
    assert not list((tmp_path / "to").iterdir())
