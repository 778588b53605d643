"""Commands and Python results in Chinese."""

import argparse
import json
import re
import shlex
from codecs import BOM_UTF8
from contextvars import copy_context

import pytest

import retrotune
from dashboard import paths
from hwmodel import cpu_peaks
from retrotune import cli
from retrotune.commands import peaks, recover
from tests.data import PUBLISHED, RECORDED

HAN = re.compile("[\u4e00-\u9fff]")
CODE = re.compile(r"`[^`]*`|'[^']*'|(?:retrotune|ncu|nsys|msprof) [ -~]*")
WORD = r"(?<![\w./=<-])[A-Za-z][a-z]*"
SMALL = r"(?<![\w./=<-])(?:a|the|of|is|are|and|or|to|with|not|no|for|in|on|by|at|it|than|more)"
ENGLISH = re.compile(rf"{WORD} [a-z]+ [a-z]+\b|{SMALL} [\w]|{WORD} (?:faster|slower|failed|times?)\b", re.ASCII)
LOG = "M,block,stages,time_us\n" + "".join(
    f"{m},{block},{stages},{'' if block * stages > 200 else m * 100 / block / stages}\n"
    for m in (64, 128, 256)
    for block in (16, 32, 64)
    for stages in (1, 2, 4)
)
GPUS = [(1, "A100"), (2, "H100"), (4, "L4")]
FILES = {
    "log.csv": LOG,
    "new.csv": LOG.replace(",32,4,", ",32,4,9"),
    "asked.csv": "M,block,stages\n96,32,2\n64,64,4\n64,512,1\n",
    "unclear.csv": "atoms,block,time_us\n" + "".join(f"{a},{b},{a * (9 + b)}\n" for a in (1, 8, 64) for b in (1, 2)),
    "repeats.csv": "block,time_1,time_2,time_3\n1,5,5.1,5.2\n2,3,3.1,3.2\n",
    "empty.csv": "",
    "devices.csv": "device,block,time_us\n"
    + "".join(f"{d},{b},{9 + (b - n) ** 2}\n" for n, d in GPUS for b in range(6)),
}
RUNS = [
    (0, "inspect log.csv new.csv"),
    (0, "inspect repeats.csv {r}/ceilings.json {r}/conv2d-0-mixes.config.csv {r}/conv2d-0-after.ncu-raw.csv"),
    (0, "inspect {r}/resnet50-latency.csv {r}/ceilings.nvidia-smi.csv {r}/triton-print-autotuning.log"),
    (0, "analyze log.csv --baseline block=16,stages=1"),
    (0, "analyze {p}/ascend-conv2d.csv"),
    (0, "predict log.csv --configs asked.csv"),
    (0, "plan a=1,2 b=1,2 c=1,2"),
    (0, "recommend log.csv --for M=96"),
    (0, "shrink log.csv --export triton --out configs.py"),
    (0, "transfer devices.csv"),
    (0, "shrink devices.csv --new-device B200"),
    (0, "compare log.csv new.csv"),
    (0, "compare {p}/diffusion-before-after.csv"),
    (0, "roofline {r}/conv2d-0-after.ncu-raw.csv {r}/ceilings.json"),
    (0, "peaks --threads 1"),
    (0, "measure --baseline a=1,b=1 --target a=2,b=3 --run 'bench {{a}} {{b}}' --dry-run"),
    (0, "measure --baseline a=1 --target a=2 --budget 8 --run 'echo {{a}} us'"),
    (2, "analyze unclear.csv"),
    (2, "analyze empty.csv"),
    (2, "analyze absent.csv"),
    (2, "analyze log.csv --next-runs log.csv"),
    (2, "analyze"),
    (2, "shrink log.csv --budget many"),
    (2, "shrink log.csv --export pdf"),
    (2, "plan a=1,2 --nonsense"),
    (2, "example log.csv/below"),
    (2, "push log.csv --url http://127.0.0.1"),
    (2, "start --host localhost"),
    (2, "backup log.csv"),
    (2, "restore absent.zip"),
    (2, "recover nobody"),
    (2, "test"),
    (2, "analyse"),
]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(peaks, "SECONDS_A_ROOF", 0)
    monkeypatch.setattr(cpu_peaks, "POOL_MIB", 6)
    monkeypatch.setattr(recover, "migrate", lambda: None)  # the test database is migrated
    monkeypatch.setattr(paths, "INSTALLED", True)
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG", "RETROTUNE_TOKEN", "RETROTUNE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(line, status=0):
        try:
            ended = cli.run([word.format(r=RECORDED, p=PUBLISHED) for word in shlex.split(line)])
        except SystemExit as stop:
            ended = stop.code
        printed = "".join(capsys.readouterr())
        assert ended == status, printed
        return printed

    return run


def english_in(text):
    return [line for line in text.splitlines() if ENGLISH.search(CODE.sub("", line))]


@pytest.mark.parametrize("name", ["", *cli.COMMANDS])
def test_help_in_chinese_holds_no_english(command, name):
    assert english_in(command(f"{name} --help"))
    assert english_in(command(f"{name} --help --lang zh")) == []


def test_every_command_that_prints_is_run():
    assert set(cli.COMMANDS) - {line.split()[0] for _, line in RUNS} == {"worker"}


@pytest.mark.django_db
@pytest.mark.parametrize(("status", "line"), RUNS)
def test_output_in_chinese_holds_no_english(command, status, line):
    printed = command(f"{line} --lang zh", status)
    assert HAN.search(printed)
    assert english_in(printed) == []


@pytest.mark.parametrize(
    ("environment", "options", "is_chinese"),
    [
        ("LANG=zh_CN.UTF-8", "", True),
        ("LANG=en_US.UTF-8 LC_MESSAGES=zh_TW", "", True),
        ("LANG=en_US.UTF-8 LANGUAGE=fr:zh_CN:en", "", True),
        ("LANG=zh_CN.UTF-8 LANGUAGE=zh_CN LC_ALL=C", "", False),
        ("LANG=de_DE.UTF-8", "", False),
        ("LANG=zh_CN.UTF-8", "--lang en", False),
        ("LANG=zh_CN.UTF-8", "--json", False),
        ("LANG=en_US.UTF-8", "--json --lang=zh", True),
    ],
)
def test_the_language_is_the_option_or_else_the_locale(command, monkeypatch, environment, options, is_chinese):
    for setting in environment.split():
        monkeypatch.setenv(*setting.split("="))
    assert bool(HAN.search(command(f"plan a=1,2 b=1,2 {options}"))) == is_chinese


def test_an_export_as_json_is_english_whatever_the_locale(command, monkeypatch):
    english = command("shrink log.csv --export json")
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert command("shrink log.csv --export=JSON") == english


def test_json_in_chinese_differs_only_in_its_sentences(command):
    def facts(language):
        report = json.loads(command(f"--lang {language} analyze log.csv --baseline block=16,stages=1 --json"))
        shapes = [[one[name] for name in ("key", "shape", "best", "speedup")] for one in report["workloads"]]
        return list(report), shapes, [finding["code"] for finding in report["findings"]]

    assert facts("zh") == facts("en")


def test_an_unknown_language_is_bad_usage(command):
    assert command("plan a=1,2 --lang fr", 2) == "The language is en or zh, and cannot be 'fr'.\n"


def test_a_command_leaves_the_language_as_it_was(command):
    command("plan a=1,2 --lang zh")
    assert not HAN.search(argparse.ArgumentParser().format_help() + retrotune.analyze("log.csv").headline)


def test_python_results_follow_the_chosen_language(command, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    report = retrotune.analyze("log.csv", baseline="block=16,stages=1")
    english = repr(report)

    def in_chinese():
        retrotune.set_language("zh")
        with pytest.raises(retrotune.InputError, match="文件为空"):
            retrotune.analyze("empty.csv")
        return repr(report)

    assert not HAN.search(english)
    assert english_in(copy_context().run(in_chinese)) == []


def test_a_csv_file_with_chinese_has_the_mark_that_excel_needs_and_a_pipe_has_none(command, tmp_path):
    command("plan 分块=1,2 b=1,2 --out chinese.CSV")
    command("plan a=1,2 b=1,2 --out english.csv --lang zh")
    assert (tmp_path / "chinese.CSV").read_bytes().startswith(BOM_UTF8)
    assert (tmp_path / "english.csv").read_bytes().isascii()
    printed = command("plan 分块=1,2 b=1,2")
    assert "分块" in printed and "\ufeff" not in printed
