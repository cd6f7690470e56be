import math
import re
from graphlib import TopologicalSorter
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_helpers import (
    as_users_save,
    fail,
    in_scratch_folder,
    put,
    refusal,
    sentences,
    succeed,
)

from asrkit.formats.htk.grammar import read_grammar
from asrkit.formats.htk.networks import read_network
from asrkit.formats.htk.slf import write_slf
from asrkit.formats.network_building import make_network, node_words, trim
from asrkit.formats.word_network import NULL

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)

REPEATS = {"()": "", "[]": "?", "{}": "*", "<>": "+"}


def bracketed(brackets, alternatives):
    """One expression, as a grammar and as a regular expression."""
    grammar = " | ".join(" ".join(item[0] for item in row) for row in alternatives)
    regex = "|".join("".join(item[1] for item in row) for row in alternatives)
    return f"{brackets[0]} {grammar} {brackets[1]}", f"(?:{regex}){REPEATS[brackets]}"


expressions = st.recursive(
    st.sampled_from([(word, word) for word in "abc"]),
    lambda inner: st.builds(
        bracketed,
        st.sampled_from(list(REPEATS)),
        st.lists(st.lists(inner, min_size=1, max_size=2), min_size=1, max_size=2),
    ),
    max_leaves=8,
)


@given(expressions, expressions)
def test_grammar_accepts_what_its_regular_expression_does(variable, main):
    network = read_grammar(put("g", f"$v = {variable[0]};\n( {main[0]} $v | $v )"))
    regex = re.compile(f"{main[1]}{variable[1]}|{variable[1]}")
    strings = ("".join(x) for size in range(5) for x in product("abc", repeat=size))
    assert set(sentences(network, 4)) == {" ".join(x) for x in strings if regex.fullmatch(x)}
    order = TopologicalSorter()
    for source, target in zip(network.source, network.target, strict=True):
        if network.node_word[source] == network.node_word[target] == NULL:
            order.add(target, source)
    order.prepare()  # Raises on a cycle of null nodes.
    assert network.start not in network.target
    assert network.end not in network.source
    assert len(trim(network).node_word) == len(network.node_word)


@as_users_save
def test_grammar_as_users_write_it(saved):
    text = "/* a\nnote */ $a = \\344\\270\\200 | \\$5;\n$b = $a 'em%x;\n"
    network = read_network(put("g", saved(text + "( [ $b #a ] )\n")))
    assert set(sentences(network, 9)) == {"", "一 'em #a", "$5 'em #a"}


def test_last_definition_holds():
    assert set(sentences(read_grammar(put("g", "$a=x; $b=$a; $a=y; ($b)")), 2)) == {"y"}


def test_loops_stay_small():
    words = "|".join(f"w{n}" for n in range(500))
    network = read_grammar(put("g", f"$w = {words}; ( ((sil)) < $w [sp] > sil )"))
    assert len(network.source) < 1020
    assert (network.node_word == NULL).sum() <= 5


def test_deep_nesting():
    chain = "$v0 = a;" + "".join(f"$v{n + 1} = $v{n};" for n in range(3000))
    network = read_grammar(put("g", chain + "( { [ " * 1500 + "$v3000" + " ] } )" * 1500))
    assert set(sentences(network, 2)) == {"", "a", "a a"}


DOUBLING = "$v0=a;" + "".join(f"$v{n + 1}=$v{n} $v{n};" for n in range(200)) + "($v200)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("( $x\n$y )", "bad:1: $x is not defined; add $x = ...; above\nbad:2: $y is not"),
        ("$a = x $b;\n$b = [$a];\n($a)", "uses itself"),
        pytest.param(DOUBLING, "expands past the limit", id="doubling"),
        ("$a = x\n$b = y;\n($a)", "bad:2: unexpected =; end the definition before it with ;"),
        ("( a\n[ b )", "bad:2: the [ of line 2 needs its ] before )"),
        ("( a | )", "expected a word"),
        ("( a ) )", "closes no bracket"),
        ("( a/b )", "in a word write it as \\/"),
        ("( a ) /* b", "never closed"),
        ("$a = x;", "no final expression"),
        ("( << a >> )", "context-dependent loops (<< >>) are not supported"),
    ],
)
def test_bad_grammars(text, message):
    assert message in refusal(read_grammar, text)


LATTICE = """# A note
VERSION=1.0
N=4 L=4
I=0 W=!NULL
I=1   t=0.10   W=a=b
I=2 WORD='em
I=3 W=\\344\\270\\200
J=0 S=3 E=1 a=-9 l=-1.5
J=1 START=3 END=2
J=2 S=1 E=0
J=3 S=2 E=0   l=-0.25
"""


@as_users_save
def test_lattice(saved):
    assert sentences(read_network(put("n", saved(LATTICE))), 3) == {"一 a=b": -1.5, "一 'em": -0.25}


def test_words_on_links_another_base_and_impossible_links():
    links = "J=0 S=0 E=1 W=a l=-1\nJ=1 S=0 E=1 W=b l=-1e10\nJ=2 S=1 E=2 W=c\n"
    network = read_network(put("n", "base=10\nN=3 L=3\n" + links))
    assert sentences(network, 3) == pytest.approx({"a c": -math.log(10)})
    assert network.vocabulary == ("a", "c")


def lattice_with_null_cycle(weight):
    nodes = "".join(f"I={n} W={x}\n" for n, x in enumerate(["a", "!NULL", "!NULL", "b"]))
    return f"N=4 L=4\n{nodes}J=0 S=0 E=1\nJ=1 S=1 E=2 l={weight}\nJ=2 S=2 E=1\nJ=3 S=2 E=3\n"


def test_null_cycle_is_merged():
    assert node_words(read_network(put("n", lattice_with_null_cycle(0)))) == ["a", None, "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LATTICE.rpartition("J=3")[0], "has 4 nodes and 3 links; it is cut short"),
        (LATTICE.replace("E=1", "E=7"), "bad:8: there is no node 7"),
        (LATTICE.replace("END=2", "END=1"), "one start node, with no link into it, but has 2, 3"),
        (LATTICE.replace("-1.5", "nan"), "bad:8: expected a number"),
        (LATTICE.replace("N=4", "N=99999999999"), "from 1 to 5,000,000"),
        ("SUBLAT=x\n" + LATTICE, "sub-lattices (SUBLAT=) are not supported"),
        (lattice_with_null_cycle(-1), "node 1 is on a weighted cycle"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_lattices(text, message):
    assert message in refusal(read_network, text)


@given(
    st.lists(st.text("a'\"=\\ 一", min_size=1, max_size=3), min_size=4, max_size=4),
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from([0, -0.5])), max_size=4
    ),
)
def test_lattice_round_trip(words, more_arcs):
    arcs = [(0, 1, 0), (1, 2, 0), (2, 3, 0), *more_arcs]
    network = make_network(words, *zip(*arcs, strict=True), 0, 3)
    write_slf(Path("n"), network)
    assert sentences(read_network(Path("n")), 5) == sentences(network, 5)


def test_hparse_with_probabilities():
    put("g", "( a < b | c > [d] )")
    succeed("HParse -l g new/n")
    found = sentences(read_network(Path("new/n")), 3)
    assert (found["a b"], found["a c d"]) == pytest.approx((-math.log(8), -math.log(8)))
    assert found["a b c"] == pytest.approx(-math.log(32))


def test_hsgen(capsys):
    put("g", "( a (b | c) )")
    put("d", "a x\nb x\nc x\n")
    succeed("HParse g n")
    succeed("HSGen n d")
    printed = capsys.readouterr().out.splitlines()
    assert (len(printed), set(printed)) == (100, {"a b ", "a c "})
    succeed("HSGen -l -n 2 n d")
    assert re.fullmatch(r"1\. a . \n2\. a . \n", capsys.readouterr().out)
    succeed("HSGen -q -s -n 7 n d")
    assert capsys.readouterr().out == (
        "Number of Nodes = 5 [2 null], Vocab Size = 3\n"
        "Entropy = 0.500000,  Perplexity = 1.414214\n"
        "7 Sentences: average len = 2.0, min=2, max=2\n"
    )
    put("d", "a x\n")
    assert "lacks the word c" in fail("HSGen n d", capsys)
