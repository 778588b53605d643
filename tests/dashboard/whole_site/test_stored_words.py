"""What is stored holds no words of ours, so it can be shown in any language with no new analysis."""

import gettext
import gzip
import json
import re
from contextlib import ExitStack
from importlib import import_module

import pytest

import retrotune
from attribution.records.codec import convert, decode, encode
from attribution.records.messages import Message, sentences_of
from attribution.text import catalogue
from attribution.text.language import speaking, translations
from dashboard.examples.catalogue import CONV2D
from dashboard.jobs.models import Job
from dashboard.knowledge.models import StoredGuide
from dashboard.runs.questions import asks_for_iterations
from dashboard.runs.stored_details import decoded
from tests.data import PUBLISHED, RECORDED
from tests.guide_logs import SHAPES, sweep_rows, write
from tests.manuals import BASELINE, TIMES, approved_manual, log

PROSE = re.compile(r"\b[A-Za-z][a-z]+ [a-z]{2,}\b")
UNITS = {"µs", "ms", "kB", "MB", "GB", "GFLOP", "TFLOP", "FP16", "FPS", "true", "false"}


class Wordless(gettext.NullTranslations):
    """A language in which every word is "ж"."""

    def pgettext(self, context, message):
        return re.sub(r"\{[^}]*\}|[^\W\d]\w*", lambda found: found[0] if found[0][0] == "{" else "ж", message)

    def npgettext(self, context, one, many, count):
        return self.pgettext(context, many)


@pytest.fixture
def translate(monkeypatch):
    """Call it to change the language for the rest of the test."""
    monkeypatch.setattr(catalogue, "translations", lambda *of: Wordless() if of[0] == "ж" else translations(*of))
    with ExitStack() as stack:
        yield lambda: stack.enter_context(speaking("ж"))


def is_message(held):
    return isinstance(held, dict) and len(held) == 1 and re.fullmatch(r"[a-z_]+\.\w+", next(iter(held)))


def texts_in(held):
    """Of stored JSON: its plain strings, and its messages as they read."""
    if is_message(held):
        return [str(convert(held, Message))]
    if isinstance(held, dict):
        return texts_in([item for name, item in held.items() if name != "matched_by"])  # a code of several words
    if isinstance(held, list):
        return [text for item in held for text in texts_in(item)]
    return [held] if isinstance(held, str) else []


def prose_in(stored, files):
    """Pairs of words that did not come from the files."""
    given = b"".join(gzip.decompress(one.read_bytes()) if one.suffix == ".gz" else one.read_bytes() for one in files)
    pairs = {pair for text in texts_in(stored) for pair in PROSE.findall(text)}
    return {pair for pair in pairs if pair.encode() not in given}


def stored_by(run):
    report = run.current_report
    details = [path.read_text(encoding="utf-8") for path in report.folder.glob("details/*.json")]
    stored = [
        encode(report.headline),
        report.summary,
        report.guides,
        *map(encode, decoded(report.workloads.all())),
        *details,
    ]
    return list(map(json.loads, stored))


@pytest.mark.parametrize(
    "files",
    [
        [PUBLISHED / "ascend-conv2d.csv"],
        [RECORDED / "triton-print-autotuning.log"],
        [PUBLISHED / "edge-model-journey.csv"],
        [RECORDED / "resnet50-3-channels-last.pt.trace.json.gz", RECORDED / "resnet50-4-fused.pt.trace.json.gz"],
    ],
    ids=lambda files: files[0].name,
)
def test_a_stored_report_holds_no_sentence(make_run, translate, files):
    stored = stored_by(make_run(*files))
    assert prose_in(stored, files)

    translate()

    assert prose_in(stored, files) == set()


def test_a_stored_guide_holds_no_sentence(make_run, translate, tmp_path):
    rows = sweep_rows(SHAPES[:3], lambda shape, config: config["block_m"] == 128)
    file = write(tmp_path, [row | {"device": name} for name in ("T4", "Lab") for row in rows])
    stored = [*stored_by(make_run(file)), *map(json.loads, StoredGuide.objects.values_list("guide", flat=True))]
    assert {"With only", "Best values: ", "matmul on"} <= set(
        re.findall("With only|Best values: |matmul on", str(texts_in(stored)))
    )

    translate()

    assert prose_in(stored, [file]) == set()


def test_no_word_of_ours_is_passed_as_a_value(translate):
    stem, baseline = RECORDED / "conv2d-4", CONV2D.options.baseline
    counters = {"counters": f"{stem}-mixes.ncu-raw.csv", "configs": f"{stem}-mixes.config.csv"}
    result = retrotune.analyze(RECORDED / "conv2d.csv", baseline=baseline, for_={"C": 512, "H": 7}, **counters)
    [detail] = result.workloads
    said = [detail.headline, *(one.text for one in [*detail.why.sentences, *detail.findings])]
    said += [detail.why.before.evidence, detail.why.after.headroom, *detail.why.notes]
    assert len(said) > 12

    translate()

    words = set(re.findall(r"[^\W\d]\w+", " ".join(map(str, decode(encode(said), list[Message])))))
    assert words - UNITS <= baseline.keys()


def test_pages_change_language_without_a_new_analysis(make_run, owner, teammate, signed_in):
    run = make_run(log(), baseline=BASELINE)
    revision, failed = approved_manual(run, owner, teammate), make_run(log(), baseline={"block": 7})
    make_run(log(TIMES | {(64, 2): 75}))
    english = {
        "/": "faster over 2 shapes",
        run.current_report.get_absolute_url(): "is the largest value searched",
        failed.get_absolute_url(): "no trial has the baseline",
        revision.get_absolute_url(): "ran 50% slower than",
    }
    client = signed_in(owner)
    assert all(phrase in client.get(url, follow=True).text for url, phrase in english.items())

    pages = {url: client.get(url, follow=True, headers={"Accept-Language": "zh"}).text for url in english}
    assert not any(phrase in pages[url] for url, phrase in english.items())
    assert re.search("<li>[^<]*M=256[^<]*慢 50%", pages[revision.get_absolute_url()])


def upgraded(migration, function, stored):
    return getattr(import_module(f"dashboard.{migration}"), function)(stored)


def test_a_question_stored_by_0_1_0_can_still_be_answered():
    def job(error):
        return Job(state="failed", error=convert(upgraded("jobs.migrations.0002_messages", "error", error), Message))

    question = "There are no step marks. How many iterations does each step hold?"
    assert asks_for_iterations(job(question))
    assert str(job(question).error) == question
    assert not asks_for_iterations(job("There are no step marks."))


@pytest.mark.parametrize(
    ("kind", "stored", "parts"),
    [
        (
            "workload",
            {"headline": "Fast. Sure. 2× left.", "why": {"headroom": "2× left."}},
            ["Fast. Sure.", "2× left."],
        ),
        ("workload", {"headline": "Fast.", "why": {}}, ["Fast."]),
        ("journey", {"headline": "1.5× faster. Most of it: mm. Met."}, ["1.5× faster.", "Most of it: mm. Met."]),
    ],
)
def test_a_headline_stored_by_0_1_0_keeps_its_lead(kind, stored, parts):
    headline = upgraded("runs.migrations.0003_messages", kind, json.dumps(stored))["headline"]
    assert list(map(str, sentences_of(decode(encode(headline), Message)))) == parts
