"""Reports that are made from small records, with no training."""

from html.parser import HTMLParser

from corpus_factory import noise_wav

from asrkit.formats.files import read_json, write_json
from asrkit.formats.htk.labels import Label
from asrkit.formats.htk.mlf import write_mlf
from asrkit.pipeline.jobs import OUTPUTS
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate import score
from asrkit.pipeline.stages.options import ReportOptions
from asrkit.report import stage

PASS = {"stage": "reestimate", "states": 6, "gaussians": 12, "utterances_skipped": 0}
SETTINGS = {"corpus": {"path": "corpus.csv"}, "decoding": {"insertion_penalty": None}}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.addresses, self.texts = path.read_text("utf-8"), set(), [], []
        self.feed(self.source)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def report_on(folder, rows, split="test", seconds=1.0, files=None, **facts):
    """A row is id, speaker, said and heard. Heard words last 0.2 s each."""
    references = {name: (said.split(), speaker) for name, speaker, said, _ in rows}
    heard = {
        name: [(word, k / 5, (k + 1) / 5, -60.0, 1.0) for k, word in enumerate(words.split())]
        for name, _, _, words in rows
    }
    audio = str(noise_wav(folder / "audio.wav", seconds=seconds))
    lists = [("", name, audio, None, None, "") for name in references]
    inputs = {}
    for name, content in ("references", references), ("recognised", heard), ("audio", lists):
        inputs[name] = [folder / f"{name}.json"]
        write_json(inputs[name][0], content, compact=True)
    scored = {name: folder / "test" / file for name, file in OUTPUTS["score"].items()}
    score.run(Call("score", "test", inputs, scored, {}, 1))
    scores = read_json(scored["scores"]) | PASS | {"model": "hmm1", "title": "connected"}
    summary = {
        "asrkit": "1.0",
        "recipe": "connected",
        "test": scores if split == "test" else None,
        "dev": scores if split == "dev" else None,
        "tried": [scores] if split == "dev" else [],
        "decisions": [],
        "passes": [PASS | {"model": "hmm1", "log_likelihood": -60.0}],
        "utterances_skipped": len(facts.get("skipped", ())),
        "skipped": {},
        "doubtful_transcripts": {},
        "model": {"members": [{"weights": {"insertion_penalty": -20.0}, "adapted": False}]},
        "settings": SETTINGS,
    }
    write_json(folder / "summary.json", summary | facts)
    inputs |= {"summary": [folder / "summary.json"], "scores": [scored["scores"]]}
    if split == "dev":
        inputs["hypotheses"] = [folder / "hmm11/dev.mlf", folder / "hmm1/dev.mlf"]
        labels = {
            f"*/{name}.rec": [Label(w[0], round(w[1] * 1e7), round(w[2] * 1e7)) for w in words]
            for name, words in heard.items()
        }
        write_mlf(folder / "hmm1/dev.mlf", labels.items())
    inputs |= {"recordings": inputs["audio"], **(files or {})}
    outputs = {"report": folder / "report.html"}
    stage.run(Call("report", ".", inputs, outputs, ReportOptions([], {}, ""), 1))
    return Page(outputs["report"])
