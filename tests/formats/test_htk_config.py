import pytest
from hypothesis import given
from hypothesis import strategies as st

from asrkit.cli.dispatch import run
from asrkit.errors import InputError
from asrkit.features.htk_settings import (
    analysis_settings,
    format_htk_config,
    read_feature_settings,
    source_period,
)
from asrkit.features.settings import FeatureSettings
from asrkit.formats.htk.config import SIZE_LIMIT, read_htk_config, read_htk_configs
from asrkit.formats.htk.config_keys import KEYS
from asrkit.formats.htk.parameter_kind import canonical_kind

BASE = "TARGETKIND = MFCC_0_D_A\nTARGETRATE = 100000.0\n"


def config_of(folder, content):
    (folder / "config").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_htk_config(folder / "config")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfTARGETRATE\t=\t1e5  \r\n\r\nUSEPOWER=TRUE\r\nTARGETKIND=MFCC_A_D_0",
        f"# 配置\n{BASE}USEPOWER = T # 功率 許\n".encode("gbk"),
        f"{BASE}USEPOWER = T#許功蓋\n".encode("big5"),
        'HPARM: TARGETKIND = "mfcc_0_d_a"\nHParm:targetrate=100000\nHPARM : USEPOWER = T',
    ],
)
def test_variations_read_as_a_clean_file(tmp_path, content):
    clean = analysis_settings(config_of(tmp_path, BASE + "USEPOWER = T\n"))
    assert (clean.power, clean.step_ms, clean.window_ms, clean.channels) == (True, 10, 25.6, 20)
    assert analysis_settings(config_of(tmp_path, content)) == clean


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("ENORMALIZE = F", "ENORMALISE?"),
        ("NUMCHAINS = 26", "NUMCHANS?"),
        ("HPRAM: NUMCHANS = 26", "HPARM?"),
        ("HCOPY: NUMCHANS = 26", "HPARM:"),
    ],
)
def test_what_htk_ignores_is_a_warning_and_not_applied(tmp_path, line, hint):
    config = config_of(tmp_path, BASE + line)
    assert [(w.line, w.message.split()[-1]) for w in config.warnings] == [(3, hint)]
    assert analysis_settings(config) == analysis_settings(config_of(tmp_path, BASE))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("NUMCEPS 12\nUSEPOWER =", "config:3: expected KEY = VALUE.*\n.*config:4: expected"),
        ("NUMCEPS = 1,5\nUSEPOWER = yes", "config:3: .*number\n.*config:4: .*T or F"),
        ("NUMCEPS = 30", "config:3: NUMCEPS is 30.*NUMCHANS"),
        ("WINDOWSIZE = 25", "config:3: WINDOWSIZE.*100 ns"),
        ("ADDDITHER = 1", "config:3: ADDDITHER = 1 is valid in HTK"),
        ("TARGETKIND = MFCC_O", "config:3: .*write a zero"),
        ("TARGETKIND = MFCC_A", "config:3: .*needs _D"),
        ("TARGETKIND = LPCEPSTRA", "config:3: .*LPCEPSTRA cannot be computed"),
        ('#include "config"', "include itself"),
        pytest.param("#" * SIZE_LIMIT, "limit", id="large"),
    ],
)
def test_errors_name_line_and_cause(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        analysis_settings(config_of(tmp_path, BASE + line))


def test_includes_overrides_and_addressees(tmp_path):
    (tmp_path / "a").write_text("NUMCEPS = 5\nNUMCHANS = 9\nHVITE: TRACE = 1\n")
    (tmp_path / "b").write_text('#include "a"\nNUMCEPS = 6\nHPARM: TRACE = 4\nHLED: TRACE = 2')
    config = read_htk_configs([tmp_path / "b"], "HVite")
    assert [config.integer(key) for key in ("NUMCEPS", "NUMCHANS", "TRACE")] == [6, 9, 1]


def test_kinds_are_spelled_as_htk_prints_them():
    assert canonical_kind("mfcc_0_z_k_a_d_c") == "MFCC_D_A_Z_0"
    assert canonical_kind("MFCC_A_N_D_E") == "MFCC_E_D_N_A"


@given(st.dictionaries(st.sampled_from(sorted(KEYS)), st.text("aZ0 .#=:/一")))
def test_round_trip(tmp_path_factory, values):
    text = "".join(f'{key} = "{value}" # note\n' for key, value in values.items())
    config = config_of(tmp_path_factory.getbasetemp(), text)
    assert {key: config.text(key) for key in config.settings} == values


@pytest.mark.parametrize(
    "settings",
    [
        FeatureSettings(),
        FeatureSettings("PLP_0_D_A_T", 25.6, 12.5, low_hz=0, high_hz=3400, power=True),
        FeatureSettings("FBANK", warp=1.1, warp_low_hz=300, warp_high_hz=3000, hamming=False),
    ],
)
def test_feature_settings_round_trip(tmp_path, settings):
    (tmp_path / "config").write_text(format_htk_config(settings))
    assert read_feature_settings(tmp_path / "config") == settings


def test_what_cannot_be_carried_over_is_named(tmp_path, capsys):
    with pytest.raises(InputError, match="warp_low_hz"):
        format_htk_config(FeatureSettings(warp=1.1))
    config_of(tmp_path, "TARGETKYND = MFCC")
    with pytest.raises(InputError, match="names no features"):
        read_feature_settings(tmp_path / "config")
    assert "did you mean TARGETKIND" in capsys.readouterr().err


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("tool", "prefix", "key", "value"),
    [
        ("HCopy", "HPARM", "NUMCHANS", "own"),
        ("HCopy", "HPARM", "TARGETKIND", "own"),
        ("HCopy", "HNET", "TARGETKIND", "general"),
        ("HCopy", "HCOPY", "SOURCEFORMAT", "own"),
        ("HCopy", "HPARM", "SOURCEFORMAT", "general"),
        ("HVite", "HPARM", "SOURCEFORMAT", "own"),
        ("HVite", "HCOPY", "SOURCEFORMAT", "general"),
        ("HVite", "HLABEL", "SOURCERATE", "general"),
        ("HVite", "HVITE", "TRACE", "own"),
        ("HVite", "HPARM", "TRACE", "general"),
        ("HVite", "HSHELL", "NATURALREADORDER", "general"),
        ("HERest", "HFWDBKWD", "PRUNEINIT", "own"),
        ("HParse", "HLABEL", "V1COMPAT", "general"),
        ("HHEd", "HMAP", "MINVAR", "general"),
    ],
)
def test_a_prefix_wins_in_any_order_and_for_its_module_alone(
    tmp_path, order, tool, prefix, key, value
):
    paths = [tmp_path / "own", tmp_path / "general"]
    paths[0].write_text(f"{prefix}: {key} = own")
    paths[1].write_text(f"{key} = general")
    assert read_htk_configs(paths[::order], tool).text(key) == value


def test_the_rate_of_the_audio_reader_serves_if_the_front_end_has_none(tmp_path):
    assert source_period(config_of(tmp_path, "HWAVE: SOURCERATE = 625")) == 625
    both = "HPARM: SOURCERATE = 1250\nHWAVE: SOURCERATE = 625"
    assert source_period(config_of(tmp_path, both)) == 1250


@pytest.mark.parametrize(
    ("command", "line", "refused"),
    [
        ("HBuild a b", "HLM: RAWMITFORMAT = T", True),
        ("HBuild a b", "RAWMITFORMAT = F", False),
        ("HBuild a b", "HLANGMODFILTER = 'gunzip -c $'", True),
        ("HHEd a b", "HLANGMODFILTER = 'gunzip -c $'", False),
        ("HHEd a b", "HMMDEFOFILTER = gzip", True),
        ("HHEd a b", "SAVEGLOBOPTS = F", True),
        ("HHEd a b", "NATURALWRITEORDER = T", False),
        ("HHEd -B a b", "NATURALWRITEORDER = T", True),
        ("HHEd -B a b", "HWAVE: NATURALWRITEORDER = T", False),
        ("HVite a b c", "HDICTFILTER = zcat", True),
        ("HVite a b c", "HVITE: LABFILEMASK = x", True),
        ("HRest a b", "VDEFUNCT = 0.1", True),
        ("HResults a b", "MAXWORDLEN = 8", True),
    ],
)
def test_a_key_is_refused_where_it_would_matter(
    tmp_path, monkeypatch, capsys, command, line, refused
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").write_text(line)
    name, *words = command.split()
    assert run([name, "-C", "config", *words]) == 1  # at the latest, for its missing files
    assert ("config:1: " in capsys.readouterr().err) == refused


def test_a_filter_in_the_environment_is_refused(monkeypatch, capsys):
    monkeypatch.setenv("HNETOFILTER", "gzip")
    assert run(["HParse", "a", "b"]) == 1
    assert "sets HNETOFILTER" in capsys.readouterr().err
