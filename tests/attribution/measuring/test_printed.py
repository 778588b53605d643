import pytest

from attribution.measuring.printed import TimeReader


@pytest.mark.parametrize(
    ("output", "time_us"),
    [
        ("12.3 us\n", 12.3),
        ("warming up: 99 ms\n0.5ms\n\n", 500),
        ("M=512 fp16 time: 1.2e3 ns, 40 GB/s", 1.2),
        ("\x1b[32m7 µs\x1b[0m\r\n", 7),
        ("1,234.5 us ± 3.1 us", 1234.5),
        ("50%\r2 s", 2e6),
        (".5 ms", 500),
    ],
)
def test_the_last_line_gives_the_time(output, time_us):
    assert TimeReader().time_us(output, "") == pytest.approx(time_us)


@pytest.mark.parametrize(
    "output", ["", "12.3", "nan us", "-5 us", "12,5 ms", "3 us\ndone", "min 3 us max 9 us", "5 TFLOP/s"]
)
def test_anything_else_is_a_failure_and_never_a_guess(output):
    assert "its last line" in str(TimeReader().time_us(output, ""))


def test_a_pattern_takes_its_last_match_in_either_stream():
    reader = TimeReader(r"median=(\S+)")
    assert reader.time_us("median=9 ms\nmedian=2 ms max=5 ms\ndone", "") == 2000
    assert reader.time_us("done", "median=3us") == 3
    assert "--run-unit" in str(reader.time_us("median=3 max=4 us", ""))
    assert "--run-unit" in str(reader.time_us("median=nan max=4 us", ""))
    assert TimeReader(r"median=(\S+)", "ms").time_us("median=3 max=4", "") == 3000
