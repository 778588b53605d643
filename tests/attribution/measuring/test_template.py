import pytest

from attribution.measuring.template import Template
from attribution.records.errors import InputError

VALUES = {"block_m": 64, "M": 512, "mode": "a b; 'c' $(d) {M}", "fused": True, "tile": (8, 4), "stages": None}


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("./b {block_m} --size={M}x{M}", ["./b", "64", "--size=512x512"]),
        ("./b {mode} -m{mode}", ["./b", VALUES["mode"], f"-m{VALUES['mode']}"]),
        ("./b_{BLOCK_M} {fused} {tile} {stages}", ["./b_64", "true", "[8, 4]", ""]),
        ("""./b '{"m": {M}}' '${HOME}' ';'""", ["./b", '{"m": 512}', "${HOME}", ";"]),
        ("sh -c 'b {M} \"$1\" | tail' sh {mode}", ["sh", "-c", 'b 512 "$1" | tail', "sh", VALUES["mode"]]),
        (["./b", "{mode}", "a b"], ["./b", VALUES["mode"], "a b"]),
    ],
)
def test_a_value_is_one_argument_whatever_it_holds(command, arguments):
    assert Template(command, VALUES).fill(VALUES).arguments == arguments


def test_settings_before_the_program_are_its_environment():
    filled = Template("MODE={mode} N=1 ./b X={M}", VALUES).fill(VALUES)
    assert (filled.environment, filled.arguments) == ({"MODE": VALUES["mode"], "N": "1"}, ["./b", "X=512"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("./b {blok_m}", "block_m"),
        ("./b {M} | tail -1", "No shell"),
        ("cd x; ./b", "No shell"),
        ("./b {M} 2>/dev/null", "No shell"),
        ("./b 'x", "quote"),
        ("A=1", "no program"),
        ("bash -lc './b {mode}'", "as code"),
        ("python -c 'run({mode})'", "as code"),
        ("sh -c {mode}", "as code"),
        ("adb shell ./b {mode}", "as code"),
        ("{mode} 1", "as code"),
    ],
)
def test_what_a_shell_would_have_to_read_is_refused(command, cause):
    with pytest.raises(InputError, match=cause):
        Template(command, VALUES).fill(VALUES)
