"""The HTK Book's tutorial in small, on synthetic tones and on files as users save them."""

from pathlib import Path

import numpy as np
import pytest
from htk_task import htk
from text_helpers import SAVINGS, put

from asrkit.formats.audio import Audio, write_wav

RATE = 8000
PITCH = {"a": 500, "3:": 1500, "#o": 2800}
WORDS = {"'em": "a 3:", "5": "3: #o", "一": "#o a"}
SAID = ["'em 'em", "5 5", "一 一", "'em 一", "5 'em", "一 5"]
FOLDER = "my {录音}"
ROW = " ".join(["1.0"] * 10)
ANALYSIS = "TARGETRATE=100000.0 # 10 ms\nHPARM: NUMCEPS = 4\nSAVECOMPRESSED = TRUE\n"
MODEL = f"""<BeginHMM> <NumStates> 3
<State> 2 <Mean> 10
{ROW}
<Variance> 10
{ROW}
<TransP> 3
0 1 0
0 0.6 0.4
0 0 0
<EndHMM>
"""
TIED = "".join(
    f'TB 50.0 "s{n}_" {{("{p}","*-{p}","{p}+*").state[2]}}\n' for n, p in enumerate(PITCH)
)
FILES = {
    "gram": "$w = 'em | 5 | \\344\\270\\200; /* words */\n( START < $w > END )\n",
    "source": ";;; unsorted\nSTART [] sil\nEND [] sil\n"
    + "".join(f"{word} {phones}\n" for word, phones in WORDS.items()),
    "words.mlf": "#!MLF!#\n"
    + "".join(f'"*/{n}.lab"\n' + said.replace(" ", "\n") + "\n.\n" for n, said in enumerate(SAID)),
    "code.cfg": f"SOURCEFORMAT = WAVE\nTARGETKIND = MFCC_0\n{ANALYSIS}",
    "train.cfg": f"TARGETKIND = MFCC_D_0\n{ANALYSIS}",
    "code.scp": "".join(f'"{FOLDER}/{n}.wav" mfc\\{n}.mfc\n' for n in range(len(SAID))),
    "train.scp": "".join(f"mfc\\{n}.mfc\n" for n in range(len(SAID))),
    "proto": f'# a note\n~o <VecSize> 10 <MFCC_0_D>\n~h "proto"\n{MODEL}',
    "phones.led": "EX\nIS sil sil\n",
    "tri.led": "WB sil\nTC\n",
    "tri.hed": "CL triphones\nTI T_a {(*-a,a+*).transP}\n",
    "tree.hed": 'RO 10.0 stats\nTR 0\nQS "L_a" {a-*}\nQS "absent" {z-*}\n'
    + TIED
    + 'AU triphones\nCO "tiedlist"\nST "trees"\n',
    "mix.hed": "MU +2 {*.state[2-9].mix}\nMD 2 {*.state[2].mix}\nUT {*.transP}\n",
}
DATA = "-C train.cfg -S train.scp"
FLAT_START = [
    "HParse gram net",
    "HDMan -m -i -n monophones -l dlog dict source",
    "HLEd -l * -d dict -i phones.mlf phones.led words.mlf",
    "HCopy -A -D -T 1 -C code.cfg -S code.scp",
    f"HCompV {DATA} -f 0.01 -m -M hmm0 proto",
]
TRAINING = [
    *(
        f"HERest {DATA} -I phones.mlf -t 250.0 150.0 1000.0 -H hmm{n}/vFloors -H hmm{n}/hmmdefs"
        f" -M hmm{n + 1} monophones"
        for n in range(4)
    ),
    f"HVite {DATA} -l * -o SWT -b END -a -m -y lab -I words.mlf -i aligned.mlf -H hmm4/hmmdefs"
    " dict monophones",
    "HLEd -n triphones -l * -i tri.mlf tri.led aligned.mlf",
    "HHEd -B -H hmm4/vFloors -H hmm4/hmmdefs -M hmm5 -w all tri.hed monophones",
    f"HERest {DATA} -B -I tri.mlf -s stats -H hmm5/all -M hmm6 triphones",
    "HHEd -H hmm6/all -M hmm7 tree.hed triphones",
    "HHEd -H hmm7/all -M hmm8 mix.hed tiedlist",
    f"HVite {DATA} -l * -i rec.mlf -w net -p -20.0 -s 5.0 -H hmm8/all dict tiedlist",
    "HResults -I words.mlf tiedlist rec.mlf",
]


def record():
    noise = np.random.default_rng(0)
    for number, said in enumerate(SAID):
        pitches = [0, *(PITCH[p] for word in said.split() for p in WORDS[word].split()), 0]
        tones = 8000 * np.sin(2 * np.pi * np.outer(pitches, np.arange(1200) / RATE)).ravel()
        samples = (tones + noise.normal(0, 100, len(tones))).astype(np.int16)
        write_wav(Path(FOLDER, f"{number}.wav"), Audio(samples, RATE))


def follow_tutorial(folder, saved):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        record()
        for name, text in FILES.items():
            put(name, saved(text))
        assert [htk(line) for line in FLAT_START] == [0] * len(FLAT_START)
        options, model = Path("hmm0/proto").read_text().split('~h "proto"')
        copies = (f'~h "{name}"{model}' for name in [*PITCH, "sil"])
        put("hmm0/hmmdefs", saved(options + "".join(copies)))
        assert [htk(line) for line in TRAINING] == [0] * len(TRAINING)
        return [Path(name).read_bytes() for name in ("hmm8/all", "trees", "rec.mlf")]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return follow_tutorial(tmp_path_factory.mktemp("clean"), SAVINGS["clean"])


@pytest.mark.parametrize("saving", [name for name in SAVINGS if name != "clean"])
def test_the_tutorial_gives_the_same_models_however_its_files_are_saved(
    saving, clean, tmp_path, capsys
):
    def saved(text):
        return SAVINGS[saving](text).replace(SAVINGS[saving](FOLDER).strip("\ufeff\n"), FOLDER)

    assert follow_tutorial(tmp_path, saved) == clean
    assert "Acc=100.00 [H=12, D=0, S=0, I=0, N=12]" in capsys.readouterr().out
