"""With real processes."""

import csv
import json
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from attribution.records.csv_text import to_csv
from retrotune import environment
from retrotune.cli import run
from retrotune.commands import example

ROOT = Path(__file__).parents[3]
PAIR = ["--baseline", "a=1,b=1", "--target", "a=2,b=3"]
TIME = 'echo "$((600 / $1 / $2)) us"'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def script(text, name="bench"):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return f"./{name} {{a}} {{b}}"


def measure(capsys, *arguments, status=0):
    assert run(["measure", *arguments, "--json"]) == status
    said = capsys.readouterr()
    return said.err if status == 2 else json.loads(said.out)


def rows():
    return list(csv.DictReader(Path("measured.csv").read_text().splitlines()))


def factors(report):
    return {part["params"][0]: round(math.exp(part["log_gain"]), 2) for part in report["workloads"][0]["contributions"]}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    state = Path(f"/proc/{Path(pid_file).read_text().strip()}/stat")
    try:
        return state.read_text().split()[2] == "Z"
    except OSError:
        return True


def test_the_budget_counts_every_start_and_the_file_says_where_it_ran(capsys):
    command = script(f"echo >> starts; {TIME}")
    report = measure(capsys, *PAIR, "--run", command, "--budget", "7", "--toolchain", "CUDA 12.8", "--device", "L4")
    assert factors(report) == {"a": 2, "b": 3}
    assert report["runs"] == len(rows()) == len(Path("starts").read_text()) == 7
    assert report["toolchain"]["CUDA"] == "12.8"
    assert (rows()[0]["retrotune_host"], rows()[0]["retrotune_device"]) == (os.uname().nodename, "L4")


@pytest.mark.parametrize(
    ("failing", "message"),
    [
        ("sleep 300 & echo $! > child; wait", "timed out after 2 s"),
        (r"printf '\377\376 =junk\033[2J\n'; exit", "its last line gives no time"),
        ("echo '1 us'; kill -9 $$", "ended by a signal: Killed"),
        ("echo 'k.c:1: error: too big' >&2; echo 'stopped early' >&2; exit 1", "k.c:1: error: too big"),
        ("echo '0 us'; exit", "it gave 0, which is not a time"),
    ],
    ids=["hangs", "prints rubbish", "is killed half way", "fails", "takes no time"],
)
def test_a_failure_is_a_result_with_its_message(capsys, failing, message):
    report = measure(capsys, *PAIR, "--timeout", "2", "--run", script(f"if [ $1$2 = 21 ]; then {failing}; fi; {TIME}"))
    (failed,) = (row for row in rows() if row["status"] != "ok")
    assert failed["retrotune_message"].startswith(message)
    assert (report["workloads"][0]["failed"], factors(report)) == (1, {"a": 2, "b": 3})
    wait_for(lambda: not Path("child").exists() or has_ended("child"))


def test_values_from_a_log_stay_text(capsys):
    slow, fast = """x y; touch hacked "q" 'r'""", "=$(touch hacked) `touch hacked`,{b}"
    quoted = slow.replace('"', '""')
    Path("log.csv").write_text(f'a,b,is_baseline,time_us\n"{quoted}",1,true,600\n"{fast}",3,false,100\n')
    script('printf "%s|%s\\n" "$1" "$A" >> seen; case "$1" in x*) t=600;; *) t=300;; esac; echo "$((t / $2)) us"')
    report = measure(capsys, "log.csv", "--params", "a,b", "--run", "A={a} ./bench {a} {b}")
    assert set(Path("seen").read_text().splitlines()) == {f"{slow}|{slow}", f"{fast}|{fast}"}
    assert (factors(report), report["workloads"][0]["configs"]) == ({"a": 2, "b": 3}, 4)
    assert not Path("hacked").exists()


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_when_measure_is_ended_the_same_command_goes_on(capsys, ending, status):
    command = script(
        f"echo >> starts; if [ $(wc -l < starts) = 5 ]; then echo $$ > p; mv p pid; exec sleep 60; fi; {TIME}"
    )
    arguments = [sys.executable, "-m", "retrotune", "measure", *PAIR, "--run", command]
    with subprocess.Popen(arguments, env=os.environ | {"PYTHONPATH": str(ROOT)}, stdout=subprocess.DEVNULL) as process:
        wait_for(Path("pid").exists)
        assert "another measure" in measure(capsys, *PAIR, "--run", command, status=2)
        process.send_signal(ending)
    if ending == signal.SIGKILL:
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    wait_for(lambda: has_ended("pid"))
    before = rows()
    assert (process.returncode, len(before)) == (status, 4)
    assert factors(measure(capsys, *PAIR, "--run", command)) == {"a": 2, "b": 3}
    assert rows()[:4] == before


def test_a_build_is_made_again_only_when_its_values_change(capsys):
    script("echo $1 >> builds; echo $1 > built", "build")
    script('echo "took $((600 / $(cat built) / $1)) in all"; echo done')
    report = measure(
        capsys, *PAIR, "--build", "./build {a}", "--run", "./bench {b}", "--pattern", r"took (\d+)", "--run-unit", "ms"
    )
    used = [row["a"] for row in rows()]
    assert Path("builds").read_text().split() == [
        now for now, was in zip(used, ["", *used], strict=False) if now != was
    ]
    assert (factors(report), report["workloads"][0]["best"]["time_us"]) == ({"a": 2, "b": 3}, pytest.approx(1e5))


def test_wall_time_is_at_least_what_the_command_sleeps(capsys):
    measure(capsys, "--baseline", "s=0.05", "--target", "s=0.01", "--run", "sleep {s}", "--wall", "--budget", "3")
    assert all(float(row["time_us"]) >= float(row["s"]) * 1e6 for row in rows())


def test_the_command_line_s_own_settings_do_not_reach_the_benchmark(capsys, monkeypatch):
    monkeypatch.setattr(environment, "_OURS", set())
    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"], "THEIRS": "4"})
    environment.set_default("OURS", "1")
    environment.set_default("THEIRS", "1")
    measure(capsys, *PAIR, "--budget", "2", "--run", script(f'echo "$OURS/$THEIRS" > seen; {TIME}'))
    assert Path("seen").read_text() == "/4\n"


def test_a_dry_run_lists_commands_and_starts_none(capsys):
    planned = measure(capsys, *PAIR, "--run", script("touch started"), "--dry-run")["planned"]
    assert {one["command"] for one in planned} == {f"./bench {a} {b}" for a in (1, 2) for b in (1, 3)}
    assert os.listdir() == ["bench"]  # noqa: PTH208


def test_a_mistyped_command_can_be_corrected_but_another_benchmark_is_not_mixed_in(capsys):
    assert "./benhc cannot be started" in measure(capsys, *PAIR, "--run", "./benhc {a} {b}", status=2)
    assert factors(measure(capsys, *PAIR, "--run", script(TIME))) == {"a": 2, "b": 3}
    assert "another command" in measure(capsys, *PAIR, "--run", script(TIME, "other"), status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "bench", "--for", "M=1,device=L4"], "holds something else"),
        (["--out", "no/folder.csv", "--for", "M=1,device=L4"], "cannot be written"),
        (["--for", "device=L4"], "cannot tell the shapes apart"),
        ([], "several devices"),
    ],
)
def test_runs_that_would_be_filed_wrongly_are_refused(capsys, arguments, cause):
    trials = [[device, M, a, a, 100 * M / a] for device in ("L4", "T4") for M in (1, 2) for a in (1, 2)]
    Path("log.csv").write_text(to_csv(["device", "M", "a", "b", "time_us"], trials))
    command = script("touch started")
    assert cause in measure(capsys, "log.csv", "--shape", "M", *PAIR[:2], "--run", command, *arguments, status=2)
    assert not Path("started").exists()


def test_the_example_tunes_and_measures_a_real_kernel(capsys, monkeypatch):
    monkeypatch.setattr(example, "TRIALS", 4)
    monkeypatch.setattr(example, "BUDGET", 3)
    assert run(["example", "here"]) == 0
    said = capsys.readouterr()
    assert "timed again" in said.out
    shown = next(line for line in said.err.splitlines() if "retrotune measure" in line)
    assert measure(capsys, *shlex.split(shown)[2:])["runs"] == 3
