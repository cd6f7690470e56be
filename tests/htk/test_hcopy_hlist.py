import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from asrkit.cli.dispatch import run
from asrkit.errors import InputError
from asrkit.features import batches
from asrkit.formats.audio import Audio, read_audio, write_wav
from asrkit.formats.htk.config import read_htk_config
from asrkit.formats.htk.features import Features, feature_header, read_features, write_features
from asrkit.htk.commands import hcopy
from asrkit.htk.observations import ObservationLoader, check_features, parse_data_file

NOISE = np.random.default_rng(0).normal(0, 900, 8000).astype(np.int16)
CODING = "SOURCEFORMAT=WAVE TARGETKIND=MFCC_E_D TARGETRATE=100000 WINDOWSIZE=250000 "
RAMP = np.float32([[0, 5], [1, 6], [2, 7], [3, 8]])


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(Path("a.wav"), Audio(NOISE, 16000))
    write_features(Path("ramp"), Features(RAMP, "MFCC_E", 100000), checksum=True)


def configure(settings):
    Path("config").write_text(settings.replace(" ", "\n"))
    return Path("config")


def htk(line, settings=""):
    name, *words = shlex.split(line)
    return run([name, "-C", str(configure(settings)), *words])


def load(name, settings=""):
    return ObservationLoader(read_htk_config(configure(settings))).load(parse_data_file(name))


@pytest.mark.parametrize(
    "case", ["features", "isolated-yesno", "connected-digits", "tied-triphones"]
)
def test_agrees_with_recorded_features(shared, case):
    folder = shared / "htk-reference" / case
    shutil.copytree(folder / "inputs", "case", copy_function=shutil.copyfile)
    for path in Path("case").glob("**/"):
        path.chmod(0o755)
    Path("case/corpora").symlink_to(shared / "corpora")
    lines = (folder / "commands.txt").read_text().splitlines()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("case")
        assert not any(run(shlex.split(line)) for line in lines if line.startswith("HCopy"))
    recorded = list(folder.glob("expected/*/**/*.mfcc"))
    assert recorded
    for path in recorded:
        ours = Path("case", *path.relative_to(folder).parts[2:])
        assert feature_header(ours) == feature_header(path)
        found, wanted = read_features(ours).frames, read_features(path).frames
        assert (np.abs(found - wanted) < 2e-3 * (wanted.std(axis=0) + 1e-6)).all(), path


def test_threads_change_no_byte(monkeypatch):
    for cores in 1, 3:
        monkeypatch.setattr(hcopy, "available_cores", lambda cores=cores: cores)
        pairs = (f"a.wav[{n},7999] new/{cores}/{n}\n" for n in range(100))
        Path("list").write_text("".join(pairs))
        assert htk("HCopy -S list", CODING) == 0
    for n in range(100):
        assert Path(f"new/1/{n}").read_bytes() == Path(f"new/3/{n}").read_bytes()


@pytest.mark.parametrize("most_samples", [10**9, 10_000])
def test_a_list_gives_what_each_file_gives_alone(monkeypatch, capsys, most_samples):
    monkeypatch.setattr(batches, "BATCH_SAMPLES", most_samples)
    write_wav(Path("slow.wav"), Audio(NOISE, 8000))
    write_wav(Path("short.wav"), Audio(NOISE[:50], 16000))
    sound = ["a.wav", "slow.wav", "a.wav[77,6000]", "slow.wav[5,3000]"]
    names = [*sound[:2], "short.wav", "absent.wav", *sound[2:]]
    assert htk("HCopy " + " ".join(f"{name} new/{name}" for name in names), CODING) == 1
    errors = capsys.readouterr().err.splitlines()
    assert [line.split(": ")[1] for line in errors] == ["short.wav", "absent.wav"]
    assert sorted(path.name for path in Path("new").iterdir()) == sorted(sound)
    for name in sound:
        assert htk(f"HCopy {name} alone", CODING) == 0
        assert Path("new", name).read_bytes() == Path("alone").read_bytes()


def test_a_target_can_be_the_source_of_a_later_line():
    assert htk("HCopy a.wav first first second", CODING) == 0
    assert Path("second").read_bytes() == Path("first").read_bytes()


def test_cutting_and_joining(capsys):
    assert htk("HCopy -T 1 -s 1e6 -e -1234567 -F WAV a.wav + a.wav b.sig") == 0
    assert capsys.readouterr().out == "a.wav + a.wav -> b.sig\n"
    assert read_audio(Path("b.sig")).samples.tolist() == 2 * NOISE[1600:6024].tolist()
    assert htk("HCopy -s 1.5e5 -e 3.9e5 ramp part") == 0
    assert load("part").frames.tolist() == RAMP[1:3].tolist()


def test_audio_formats():
    Path("a.raw").write_bytes(b"head" + NOISE.astype(">i2").tobytes())
    assert htk("HCopy -F ALIEN -O WAV a.raw b.wav", "SOURCERATE=625 HEADERSIZE=4 BYTEORDER=X") == 0
    assert Path("b.wav").read_bytes() == Path("a.wav").read_bytes()
    soundfile.write("stereo.wav", np.c_[NOISE[::-1], NOISE], 16000)
    assert (load("stereo.wav", CODING + "STEREOMODE=RIGHT")[0] == load("a.wav", CODING)[0]).all()


def test_little_endian_features():
    assert htk("HCopy ramp little", "NATURALWRITEORDER=T SAVEWITHCRC=F") == 0
    assert Path("little").read_bytes()[12:] == RAMP.astype("<f4").tobytes()
    assert load("little", "NATURALREADORDER=TRUE").frames.tolist() == RAMP.tolist()


@pytest.mark.parametrize(
    ("target", "kind", "second"),
    [
        ("MFCC", "MFCC", [1]),
        ("ANON_D", "MFCC_D", [1, 0.8]),
        ("MFCC_Z_E", "MFCC_E_Z", [-0.5, 6]),
        ("MFCC_E_D_N", "MFCC_E_D_N", [1, 0.8, 0.8]),
    ],
)
def test_qualifiers_are_derived_on_loading(target, kind, second):
    features = load("ramp", f"TARGETKIND={target}")
    assert (features.kind, features.period) == (kind, 100000)
    np.testing.assert_allclose(features.frames[1], second, atol=1e-6)


def test_extended_names():
    assert parse_data_file("x.mfc=ramp[1,2]") == ("x.mfc", Path("ramp"), (1, 2))
    assert load("x.mfc=ramp[1,2]").frames.tolist() == RAMP[1:3].tolist()
    shutil.copy("ramp", "n=1")
    assert parse_data_file("n=1").path == Path("n=1")


@pytest.mark.parametrize(
    ("kind", "width", "message"),
    [
        ("MFCC_D_E", 4, r"give a config \(-C\) with TARGETKIND = MFCC_E_D"),
        ("MFCC_0", 2, "code the audio again"),
        ("MFCC_E", 13, "2 values a frame, but the models have 13"),
    ],
)
def test_features_that_cannot_serve_the_models(kind, width, message):
    with pytest.raises(InputError, match=message):
        check_features(load("ramp"), kind, width, parse_data_file("ramp"))


@pytest.mark.parametrize(
    ("line", "settings", "message"),
    [
        ("HCopy -x sil a.wav b", "", "cutting by labels"),
        ("HCopy a.wav b a.wav", "", "a.wav has no target"),
        ("HCopy a.wav + ramp b", "", "cannot be joined"),
        ("HCopy -s 9e7 a.wav b", "", "leave nothing"),
        ("HCopy -F ESPS a.wav b", "", "ESPS is not supported"),
        ("HCopy -F NOHEAD a.wav b", "", "needs SOURCERATE"),
        ("HCopy a.wav b", "TARGETKIND=MFCC", "TARGETRATE"),
        ("HCopy a.wav b", CODING + "SOURCERATE=1250", "is at 16000 Hz"),
        ("HCopy -F NOHEAD a.wav b", CODING + "SOURCERATE=1250", "set SOURCEFORMAT = WAV"),
        ("HCopy -F NOHEAD a.wav b", CODING + "SOURCERATE=1250", "is at 16000 Hz"),
        ("HCopy a.wav b", CODING + "CMEANDIR=cmn", "CMEANDIR"),
        ("HCopy a.wav b", CODING + "TARGETKIND=MFCC_E_D_N", "_N"),
        ("HCopy a.wav[0,99] b", CODING, "less than one window"),
        ("HCopy ramp b", "TARGETKIND=MFCC_0", "_0 was not stored"),
        ("HCopy ramp a.wav", "", "is a recording"),
        ("HList -n 3 ramp", "", "not supported"),
    ],
)
def test_refusals_lose_nothing(capsys, line, settings, message):
    assert htk(line, settings) == 1
    assert message in capsys.readouterr().err
    assert not Path("b").exists()
    assert read_audio(Path("a.wav")).samples.tolist() == NOISE.tolist()


def test_every_bad_file_is_named_and_the_rest_are_coded(capsys):
    Path("empty.wav").touch()
    assert htk("HCopy empty.wav x a.wav y absent.wav z", CODING) == 1
    errors = capsys.readouterr().err.splitlines()
    assert [line.split(": ")[1] for line in errors] == ["empty.wav", "absent.wav"]
    assert load("y").frames.shape == (48, 26)


def test_listing_features(capsys):
    assert htk("HList -h -t -o -s 1 -e 1 -i 3 ramp", "TARGETKIND=MFCC_E_D") == 0
    assert capsys.readouterr().out.splitlines() == [
        "--------- Source: ramp ---------",
        "  Sample Bytes:  8        Sample Kind:   MFCC_E_K",
        "  Num Comps:     2        Sample Period: 10000.0 us",
        "  Num Samples:   4        File Format:   HTK",
        "------------ Target ------------",
        "  Sample Bytes:  16       Sample Kind:   MFCC_E_D",
        "  Num Comps:     4        Sample Period: 10000.0 us",
        "  Num Samples:   4        File Format:   HTK",
        "---- Observation Structure -----",
        "x:      MFCC-1       E   Del-1",
        "          DelE",
        "-------- Samples: 1->1 ---------",
        "1:       1.000   6.000   0.800",
        "         0.800",
        "------------- END --------------",
    ]


def test_listing_bare_values(capsys):
    assert htk("HList -r -s 3 ramp") == htk("HList -r -e 2 a.wav") == htk("HList -r -z ramp") == 0
    frame, samples = capsys.readouterr().out.splitlines()
    assert frame == "3.000000e+00 8.000000e+00 "
    assert list(map(int, samples.split())) == NOISE[:3].tolist()


@pytest.mark.parametrize("container", ["WAV", "FLAC", "NIST", "AIFF", "AU", "HTK", "RAW"])
def test_nohead_never_codes_a_header(container):
    samples = np.concatenate([[-1, -1], NOISE]).astype(np.int16)  # begins as an MP3 does
    soundfile.write("a.raw", samples, 16000, "PCM_16", format="RAW")
    soundfile.write("sound", samples, 16000, "PCM_16", format=container)
    bare = CODING + "SOURCEFORMAT=NOHEAD SOURCERATE=625"
    assert load("sound", bare).frames == pytest.approx(load("a.raw", bare).frames, abs=1e-4)
