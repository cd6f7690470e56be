"""A labeller on loopback, and sounds whose words lie at known times."""

import http.client
import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from corpus_factory import load

from asrkit.formats.audio import Audio, write_wav
from asrkit.formats.textgrid import write_textgrid
from asrkit.labeller.actions import Labeller
from asrkit.labeller.aligned import AlignedCorpus
from asrkit.labeller.folder import Folder
from asrkit.labeller.server import KEY_HEADER, LOOPBACK, Server
from asrkit.pipeline.intake.checks import check_corpus

DEMO = Path(__file__).parents[1] / "data" / "demo-isolated"
YES = "0 3000000 sil\n3000000 7000000 yes\n7000000 10000000 sil\n"


def bursts(spans=((0.3, 0.7),), seconds=1.0, rate=16000, hertz=440):
    """A tone in each of the spans, over faint noise."""
    times = np.arange(round(seconds * rate)) / rate
    samples = np.random.default_rng(0).normal(0, 20, len(times))
    for start, end in spans:
        samples += 8000 * np.sin(2 * np.pi * hertz * times) * ((start <= times) & (times < end))
    return Audio(samples.astype(np.float32), rate)


def aligned(base):
    """Three takes of one second, as `asrkit align` leaves them. The last two are in doubt."""
    words = [(0.2, 0.5, "we"), (0.5, 0.8, "go")]
    phones = [(0.2, 0.3, "w"), (0.3, 0.5, "i"), (0.5, 0.6, "g"), (0.6, 0.8, "o")]
    for name in "abc":
        write_wav(base / "corpus" / f"{name}.wav", bursts([(0.2, 0.8)]))
        (base / "corpus" / f"{name}.txt").write_text("we go")
        tiers = {"words": words, "notes": [(0.2, 0.5, "creaky")], "phones": phones}
        write_textgrid(base / "aligned" / f"{name}.TextGrid", tiers, 1)
    (base / "aligned" / "suspects.csv").write_text(
        "id,audio,text,doubt\n"
        f'b,{base}/corpus/b.wav,we go,"from 0.20 to 0.50 s, <b>; from 0.50 to 0.80 s, go"\n'
        "c,/where/it/was/c.wav,we go,its words do not fit its audio\n"
    )
    return AlignedCorpus(base / "corpus", base / "aligned")


@contextmanager
def serving(folder, prompts=(), rate=16000, model=None, port=0):
    folder = folder if isinstance(folder, Folder) else Folder(folder)
    with Server(Labeller(folder, list(prompts), rate, model), port) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def send(server, method, path, body=None, headers=()):
    """The response, with its `body`. A header that is None is left out."""
    headers = {KEY_HEADER: server.key, **dict(headers)}
    connection = http.client.HTTPConnection(LOOPBACK, server.port)
    try:
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


def ask(server, action, audio=None, **fields):
    """The answer, with its `status`. The field `segments` stands for the first or only tier."""
    samples = b""
    if "segments" in fields:
        fields["tiers"] = [fields.pop("segments")]
    if audio is not None:
        fields["rate"], samples = audio.rate, (audio.samples / 32768).astype("<f4").tobytes()
    response = send(server, "POST", f"/api/{action}", json.dumps(fields).encode() + b"\n" + samples)
    answer = {"status": response.status, **json.loads(response.body)}
    return answer | {"segments": answer["tiers"][0]["segments"]} if "tiers" in answer else answer


def trainable(folder):
    """The utterances by id, as training takes them; it must have nothing to object to."""
    corpus = load(folder)
    checked = check_corpus(corpus, None)
    assert (checked.problems, checked.warnings) == ([], [])
    return {utterance.id: utterance for utterance in corpus.utterances}


@cache
def tone_model(base):
    """What `asrkit train` makes of takes of "low" and "high", as the labeller saved them."""
    takes, results = base / "tone takes", base / "tone results"
    with serving(takes) as server:
        for n in range(5):
            for word, hertz in ("low", 430 + 5 * n), ("high", 1480 + 10 * n):
                ask(server, "record", bursts([(0.3, 0.6 + n / 23)], 1, 48000, hertz), words=[word])
    train = ["train", takes, "--recipe", "isolated", "--results", results, "--cores", "1"]
    subprocess.run([sys.executable, "-m", "asrkit", *train], cwd=base, check=True)
    return results / "final"
