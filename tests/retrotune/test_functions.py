"""`import retrotune`."""

import html
import inspect
import json
import math
import pickle
import re
import subprocess
import sys
from contextlib import chdir

import numpy as np
import optuna
import pandas as pd
import pytest

import retrotune
from retrotune import cli
from tests.data import PUBLISHED, RECORDED, ROOT
from tests.guide_logs import SHAPES, as_csv, sweep_rows
from tests.live import wait_for_charts

# block buys 2x and stages 1.25x
TIMES = {(32, 1): 100.0, (64, 1): 50.0, (32, 2): 80.0, (64, 2): 40.0}
BASELINE = {"block": 32, "stages": 1}


@pytest.fixture
def frame():
    rows = [(size, *config, time * size / 256) for size in (256, 512) for config, time in TIMES.items()]
    return pd.DataFrame(rows, columns=["rows", "block", "stages", "time_us"])


def factors(report):
    return report.contributions.groupby("params").factor.mean().round(9).to_dict()


def study_of(objective, **options):
    study = optuna.create_study(**options)
    for block, stages in TIMES:
        study.enqueue_trial({"block": block, "stages": stages})
    study.optimize(
        lambda trial: objective(TIMES[trial.suggest_categorical("block", [32, 64]), trial.suggest_int("stages", 1, 2)]),
        n_trials=len(TIMES),
    )
    return study


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame.sample(frac=1, random_state=1),
        lambda frame: frame.groupby(["rows", "block", "stages"]).mean(),
        lambda frame: frame.groupby(["rows", "block", "stages"]).agg({"time_us": ["mean"]}),
        lambda frame: frame.astype({"block": "category", "stages": "Int64", "time_us": "float32"}),
        lambda frame: frame.assign(time=pd.to_timedelta(frame.pop("time_us"), unit="us")),
        lambda frame: frame.to_dict("records"),
        lambda frame: [frame[:3], frame[3:]],
    ],
    ids=["shuffled", "indexed", "two header rows", "other dtypes", "durations", "dicts", "in two parts"],
)
def test_a_frame_in_any_form_gives_the_same_split(frame, form):
    report = retrotune.analyze(form(frame), baseline=BASELINE)

    assert factors(report) == {"block": 2, "stages": 1.25}
    assert [workload.best.time_us for workload in report.workloads] == [40, 80]
    assert {workload.operator for workload in report.workloads} == {None}


def test_a_frame_is_left_as_it_was_and_comes_back_as_the_trials(frame):
    frame.loc[len(frame)] = [512, 128, 1, np.nan]
    before = frame.copy()

    trials = retrotune.analyze(frame).trials

    assert frame.equals(before)
    assert trials.drop(columns="failure").astype(float).equals(frame.astype(float))
    assert trials.failure.notna().tolist() == [False] * 8 + [True]


def test_a_baseline_may_be_a_row_and_one_shape_may_be_picked(frame):
    report = retrotune.analyze(frame, baseline=frame.loc[0, ["block", "stages"]], for_={"ROWS": np.int64(512)})

    assert report.contributions.rows.tolist() == [512, 512]
    assert report.contributions.log_gain.sum() == pytest.approx(math.log(2.5))
    assert report.trials.time_us.tolist() == [200, 100, 160, 80]


def test_without_a_baseline_the_contributions_are_empty_and_keep_their_columns(frame):
    contributions = retrotune.analyze(frame).contributions

    assert (len(contributions), {"rows", "params", "log_gain"} <= set(contributions)) == (0, True)


def test_a_rate_is_not_passed_off_as_a_time(frame):
    rates = frame.assign(**{"GB/s": 1000 / frame.pop("time_us")})

    trials = retrotune.analyze(rates).trials
    predicted = retrotune.predict(rates, {"rows": 256, "block": 64, "stages": 2}).to_frame()

    assert "time_us" not in {*trials, *predicted}
    assert trials["GB/s"].tolist() == pytest.approx(rates["GB/s"].tolist())
    assert predicted["GB/s"].tolist() == pytest.approx([25])


def test_a_study_says_which_way_is_better():
    faster, higher = study_of(float), study_of(lambda time: 1000 / time, direction="maximize", study_name="scan")

    timed, scored = (
        retrotune.analyze(faster, baseline=BASELINE, unit="ms"),
        retrotune.analyze(higher, baseline=BASELINE),
    )

    assert factors(timed) == factors(scored) == {"block": 2, "stages": 1.25}
    assert [(one.operator, one.best.params) for one in (*timed.workloads, *scored.workloads)] == [
        (operator, {"block": 64, "stages": 2}) for operator in (None, "scan")
    ]
    assert timed.workloads[0].best.time_us == 40_000


def test_a_study_reads_as_its_own_journal_does(tmp_path):
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(tmp_path / "scan.log")))
    study = study_of(lambda time: math.inf if time == 80 else time, storage=storage, study_name="scan")

    in_memory, on_disk = (retrotune.analyze(source, unit="us").trials for source in (study, tmp_path / "scan.log"))

    assert in_memory.equals(on_disk)
    assert in_memory.time_us.fillna(0).tolist() == [100, 50, 0, 40]


def test_predict_recommend_and_shrink_give_their_commands_json(tmp_path, capsys):
    log, configs = tmp_path / "sweep.csv", tmp_path / "configs.csv"
    log.write_text(as_csv(sweep_rows()))
    asked = pd.read_csv(log).head(2).assign(M=777, operator="my kernel")
    asked.to_csv(configs, index=False)
    calls = {
        f"predict --configs {configs}": lambda **options: retrotune.predict(log, asked, **options),
        "recommend --for M=777,N=64,K=64": lambda **options: retrotune.recommend(log, "M=777,N=64,K=64", **options),
        "shrink --budget 3": lambda **options: retrotune.shrink(log, 3, **options),
    }

    for command, call in calls.items():
        assert cli.run([*command.split(), str(log), "--tiles", "unroll=stages", "--json"]) == 0
        assert call(tiles={"unroll": "stages"}).to_dict() == json.loads(capsys.readouterr().out)


def test_a_frame_of_steps_can_fail_a_gate():
    result = retrotune.compare(pd.DataFrame({"step": ["old", "new"], "latency_ms": [10, 12]}), fail_over="5%")

    assert (result.passed, result.steps.step_us.tolist()) == (False, [10_000, 12_000])
    assert (result.changes.after_us - result.changes.before_us).sum() == 2000
    assert "20% slower" in repr(result)


@pytest.mark.parametrize(
    ("call", "error", "says"),
    [
        (lambda frame: retrotune.analyze(frame, basline=BASELINE), TypeError, "basline"),
        (lambda frame: retrotune.shrink(frame, baseline=BASELINE), TypeError, "baseline"),
        (lambda frame: retrotune.analyze(frame.to_dict("list")), TypeError, "DataFrame"),
        (lambda frame: retrotune.analyze(frame.to_numpy()), TypeError, "ndarray"),
        (lambda frame: retrotune.analyze([]), TypeError, "at least one"),
        (lambda frame: retrotune.analyze("absent.csv"), retrotune.InputError, "absent.csv: it cannot be opened"),
        (lambda frame: retrotune.analyze(frame, baseline={"blok": 32}), retrotune.InputError, "Did you mean block?"),
        (lambda frame: retrotune.analyze(frame, direction="up"), retrotune.InputError, "lower or higher"),
        (lambda frame: retrotune.analyze(frame, tiles={"block": "x"}), retrotune.InputError, "no role 'x'"),
        (lambda frame: retrotune.shrink(frame, 0), retrotune.InputError, "1 or more"),
        (lambda frame: retrotune.compare(frame, fail_over=0.05), retrotune.InputError, "such as 5%"),
        (
            lambda frame: retrotune.analyze(frame.rename(columns={"time_us": "score"})),
            retrotune.AmbiguousInput,
            "direction=",
        ),
    ],
)
def test_a_mistake_is_named(frame, call, error, says):
    with pytest.raises(error, match=re.escape(says)):
        call(frame)


def test_a_file_that_is_left_out_is_a_warning_and_a_line_on_standard_error(frame, tmp_path, capsys):
    frame.to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "README").write_text("These are my logs.")

    with pytest.warns(retrotune.LeftOutWarning, match="README"):
        retrotune.analyze(tmp_path)
    assert capsys.readouterr() == ("", "")

    assert cli.run(["analyze", str(tmp_path)]) == 0
    assert re.fullmatch(r"Left out \S*README: .*\n", capsys.readouterr().err)


def test_a_result_and_a_question_come_back_from_another_process(frame):
    report = retrotune.analyze(frame, baseline=BASELINE)
    with pytest.raises(retrotune.AmbiguousInput) as asked:
        retrotune.analyze(frame.rename(columns={"time_us": "score"}))

    copy, question = pickle.loads(pickle.dumps([report, asked.value]))

    assert copy.to_dict() == report.to_dict()
    assert (question.option, question.choices[0], str(question)) == ("direction", "lower", str(asked.value))


def test_help_lists_every_option():
    assert {"baseline", "params", "shape", "tiles", "for_"} <= set(inspect.signature(retrotune.analyze).parameters)
    assert all(hasattr(retrotune, name) for name in retrotune.__all__)


HOST = """
import csv, gc, json, logging, os, sys, warnings
import retrotune
assert not {"numpy", "pandas", "msgspec"} & set(sys.modules)

import numpy, pandas, scipy.linalg, scipy.optimize, scipy.special, threadpoolctl
def state():
    root = logging.getLogger()
    return repr([
        gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), dict(os.environ), root.level, root.handlers,
        sys.stdout, sys.path, csv.field_size_limit(), numpy.geterr(), warnings.showwarning, os.listdir(),
        threadpoolctl.threadpool_info(),
    ])
before, filters = state(), list(warnings.filters)
log, steps = sys.argv[1:]
shape = {"M": 777, "N": 64, "K": 64}
results = [retrotune.analyze(log), retrotune.shrink(log), retrotune.compare(steps), retrotune.recommend(log, shape)]
results.append(retrotune.predict(log, results[-1].params | shape))
assert all(repr(result) and json.dumps(result.to_dict()) for result in results)
assert not {"django", "bokeh", "celery"} & set(sys.modules)
assert (state(), warnings.filters) == (before, filters)

assert all(result._repr_html_() for result in results)
assert state() == before
"""


def test_the_host_process_is_left_as_it_was_and_an_analysis_loads_no_django(tmp_path):
    (tmp_path / "log.csv").write_text(as_csv(sweep_rows(SHAPES[:3])))
    command = [sys.executable, "-c", HOST, "log.csv", PUBLISHED / "edge-model-journey.csv"]

    done = subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.filterwarnings("ignore:.*is experimental")
def test_the_examples_in_the_docs_run(tmp_path):
    (tmp_path / "conv2d.csv").symlink_to(RECORDED / "conv2d.csv")
    for step, name in (("before", "1-fp32"), ("after", "4-fused")):
        (tmp_path / f"{step}.json.gz").symlink_to(RECORDED / f"resnet50-{name}.pt.trace.json.gz")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}

    with chdir(tmp_path):
        exec("\n".join(examples), names)

    assert len(examples) > 2
    assert 0 < len(names["space"].configs) <= 16


def test_users_text_stays_text_in_a_notebook(frame):
    name = '"></iframe><img src=x>'
    hostile = frame.rename(columns={"block": name})
    options = {"params": [name, "stages"], "operator": name}
    results = [
        retrotune.analyze(hostile, baseline={name: 32, "stages": 1}, **options),
        retrotune.shrink(hostile, **options),
        retrotune.recommend(hostile, {"rows": 300}, **options),
        retrotune.predict(hostile, hostile, **options),
    ]

    for result in results:
        view = result._repr_html_()
        assert "<img" not in view
        assert "img src=x" in view
        assert "<img src=x" not in html.unescape("".join(re.findall('srcdoc="(.*?)"', view, re.DOTALL)))


def test_the_notebook_view_draws_its_charts_with_no_network(frame, new_page):
    page = new_page(offline=True)
    page.set_content(retrotune.analyze(frame, baseline=BASELINE)._repr_html_())
    view = page.frames[1]

    assert wait_for_charts(view) > 1
    view.click("a[href^='#shape-'] >> nth=-1")
    assert view.url.startswith("about:srcdoc#shape-")
    assert "2.50× faster" in view.inner_text("main")


@pytest.mark.parametrize(("depth", "kind"), [({}, "conv2d"), ({"D": 5}, "conv3d")])
def test_the_sizes_say_which_convolution_a_file_name_means(tmp_path, depth, kind):
    shape = {"N": 2, "C": 3, "H": 8, "W": 8, "out_channels": 4, "kernel": 3} | depth
    rows = [shape | {"block": block, "stages": stages, "time_us": time} for (block, stages), time in TIMES.items()]
    pd.DataFrame(rows).to_csv(tmp_path / "conv_sweep.csv", index=False)
    (workload,) = retrotune.analyze(tmp_path / "conv_sweep.csv", shape=list(shape)).workloads
    assert workload.operator == kind
