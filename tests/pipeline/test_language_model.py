import gzip
import json

from projects import Project

from asrkit.formats.arpa import read_arpa


def trigrams(path):
    model = read_arpa(path)
    return {tuple(model.vocabulary[word] for word in row) for row in model.orders[2].words}


def trigrams_of(rows):
    padded = (["<s>", *row["text"].split(), "</s>"] for row in rows)
    return {tuple(each[n : n + 3]) for each in padded for n in range(len(each) - 2)}


def test_held_back_transcripts_reach_only_the_final_trigram(tmp_path):
    project = Project(tmp_path).create()
    project.train("--lm", "trigram", "--", "lm/lm.arpa", "refit/lm/lm.arpa")
    held = json.loads((project.results / "corpus/dev.json").read_text("utf-8"))
    training = [row for row in project.rows() if row["split"] == "train"]
    others = trigrams_of(row for row in training if row["id"] not in held)
    assert trigrams(project.results / "lm/lm.arpa") == others < trigrams_of(training)
    assert trigrams(project.results / "refit/lm/lm.arpa") == trigrams_of(training)


def test_a_dev_split_never_reaches_the_trigram(tmp_path):
    project = Project(tmp_path).create(andy="dev")
    project.train("--lm", "trigram", "--", "lm/lm.arpa")
    training, dev = ([r for r in project.rows() if r["split"] == x] for x in ("train", "dev"))
    assert trigrams(project.results / "lm/lm.arpa") == trigrams_of(training)
    record = json.loads((project.results / "lm/lm.json").read_text())
    assert record["words"]["dev"] == sum(len(row["text"].split()) for row in dev)


def test_other_text_is_mixed_in_and_a_change_to_it_is_noticed(tmp_path):
    project = Project(tmp_path).create()
    for word in "一二":
        (tmp_path / "text.gz").write_bytes(gzip.compress(f"{word} {word} {word} 猫\n".encode()))
        project.train("--lm-text", "text.gz", "--", "lm/lm.arpa")
        unknown = {each for each in trigrams(project.results / "lm/lm.arpa") if "<unk>" in each}
        assert unknown == {(word, word, "<unk>"), (word, "<unk>", "</s>")}
    assert json.loads((project.results / "lm/lm.json").read_text())["transcript_weight"] > 0.5
