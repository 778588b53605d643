import sqlite3

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

import retrotune
from attribution.readers.options import ReadOptions
from attribution.records.errors import InputError
from tests.analysis import analyze
from tests.reader_fixtures import FOLDER, fixture, in_doubt, question_about

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")

TABLE = fixture("optuna-csv/study.csv")
UNANSWERED = TABLE._replace(options=ReadOptions())
DATABASE = fixture("optuna-sqlite/study.db")
JOURNAL = fixture("optuna-journal/journal.log")


def table_of(values, header="number,value,params_x,state"):
    return "\n".join([header, *(f"{n},{value},{n},COMPLETE" for n, value in enumerate(values)), ""]).encode()


def test_only_complete_trials_have_a_time_and_duration_is_their_cost():
    trials = TABLE.read()
    np.testing.assert_allclose(trials.time_us, [812.5, 437.5, np.nan])
    assert trials.config(0) == {"block": 32, "layout": "row", "stages": 2}
    assert trials.cost_s.tolist() == [2.5, 2, 1]


def test_the_direction_is_asked_unless_values_clearly_fall():
    assert question_about(UNANSWERED.read(table_of(range(1, 30)))).option == "direction"
    trials = UNANSWERED.read(table_of(range(30, 1, -1)))
    assert trials.provenance.relative_time and trials.time_us.argmin() == 28 and not in_doubt(trials)


def test_a_user_attribute_equal_to_the_value_gives_the_unit():
    data = table_of(["2.5,2.5", "1.5,1.5"], "number,value,user_attrs_time_us,params_x,state")
    assert UNANSWERED.read(data).time_us.tolist() == [2.5, 1.5]


def test_an_objective_of_both_signs_is_refused():
    with pytest.raises(InputError, match="negative"):
        TABLE.read(table_of([1.5, -2.5]))


def test_a_journal_holds_categories_by_place():
    trials = JOURNAL.read()
    np.testing.assert_allclose(trials.time_us, [750, 250, np.nan])
    assert (trials.config(1), trials.cost_s[1]) == ({"block": 64, "stages": 3}, 2)


def test_what_optuna_itself_writes_gives_its_best_trial(tmp_path):
    def objective(trial):
        block = trial.suggest_categorical("block", [16, 32, "auto"])
        return trial.suggest_int("stages", 1, 5) * (1.5 if block == "auto" else block / 8), 40.0

    storage = optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "journal")))
    for _ in range(2):  # as a second worker would
        study = optuna.create_study(
            storage=storage,
            study_name="s",
            directions=["minimize"] * 2,
            load_if_exists=True,
            sampler=optuna.samplers.RandomSampler(0),
        )
    study.set_metric_names(["time_ms", "registers"])
    study.optimize(objective, n_trials=8)
    study.add_trial(study.trials[0])
    for trials in (
        JOURNAL.read((tmp_path / "journal").read_bytes()),
        UNANSWERED.read(study.trials_dataframe().to_csv().encode()),
    ):
        assert trials.time_us.tolist() == [trial.values[0] * 1000 for trial in study.trials]
        assert [trials.config(row) for row in range(9)] == [trial.params for trial in study.trials]


@pytest.fixture(params=["journal", "sqlite"])
def stored(request, tmp_path):
    """Makes a study in a storage of this kind, and reads the file."""
    path = tmp_path / "storage"
    journal = request.param == "journal"
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(path))) if journal else f"sqlite:///{path}"
    storage = optuna.storages.get_storage(storage)

    def create(**options):
        return optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(1), **options)

    return create, lambda: JOURNAL.read(path.read_bytes())


def test_attributes_are_the_workload_and_names_given_afterwards_count(stored):
    create, read = stored
    for size in (64, 512, 4096):
        study = create(study_name=f"run {size}")
        study.optimize(lambda trial, size=size: size / trial.suggest_categorical("tile", [2, 4]), n_trials=2)
        study.set_metric_names(["time_ms"])
        facts = {"rows": size, "layout": "nt", "dtype": "bf16", "gpu": "A30", "hostname": "east", "seed": size}
        for name, value in (facts | {"peak": size / 7}).items():
            study.set_user_attr(name, value)
    optuna.delete_study(study_name="run 4096", storage=study._storage)

    trials = read()

    assert [trials.shape_of(row) for row in (0, 3)] == [{"rows": size, "layout": "nt"} for size in (64, 512)]
    assert (trials.dtype.levels, trials.device.levels, trials.setup["hostname"].levels) == (
        ("bf16",),
        ("A30",),
        ("east",),
    )
    assert trials.time_us.tolist() == [
        1000 * trials.shape_of(row)["rows"] / trials.config(row)["tile"] for row in range(4)
    ]


def test_studies_that_attributes_do_not_tell_apart_stay_apart(stored):
    create, read = stored
    for name in ("plain", "fused"):
        study = create(study_name=name)
        study.set_user_attr("M", 64)
        study.optimize(lambda trial: trial.suggest_int("tile", 1, 4), n_trials=1)
    assert [read().shape_of(row) for row in (0, 1)] == [{"M": 64, "study": name} for name in ("plain", "fused")]


def test_a_time_that_was_negated_to_be_maximised_is_lower_when_better(stored):
    create, read = stored
    study = create(direction="maximize")
    study.optimize(lambda trial: -trial.suggest_float("x", 1, 9), n_trials=4)
    trials = read()
    assert trials.config(trials.time_us.argmin()) == study.best_params


def pruned_study(create, reading):
    """Tile 1 is slow and always pruned, after reporting `reading(its time)`."""

    def objective(trial):
        time = 12 / trial.suggest_int("tile", 1, 4)
        trial.report(reading(time), 0)
        if time == 12:
            raise optuna.TrialPruned
        return time

    study = create()
    study.set_metric_names(["time_us"])
    for tile in (1, 2, 3, 4):
        study.enqueue_trial({"tile": tile})
    study.optimize(objective, n_trials=4)
    return study


@pytest.mark.parametrize(
    ("reading", "times"),
    [(lambda time: time, [12, 6, 4, 3]), (lambda time: time / 10, [6, 4, 3]), (lambda time: 3 * time, [6, 4, 3])],
    ids=["the same measure", "a running total", "a cold start"],
)
def test_a_pruned_trial_never_fails_and_has_a_time_only_if_early_readings_held(stored, reading, times):
    create, read = stored
    study = pruned_study(create, reading)
    assert read().time_us.tolist() == times
    assert retrotune.analyze(study).to_dict()["workloads"][0]["trials"] == len(times)


def test_a_pruned_baseline_has_its_time_and_no_rule_explains_failures():
    report = analyze(FOLDER / "optuna-journal/pruned.journal", "--baseline", "BLOCK_M=32,BLOCK_N=32,num_warps=2")
    (workload,) = report["workloads"]
    assert (workload["trials"], workload["failed"], workload["baseline"]["time_us"]) == (80, 0, 900)
    assert fixture("optuna-journal/pruned.journal").read().stopped_early.sum() == 54


def test_the_database_is_a_study():
    trials = DATABASE.read()
    assert (len(trials), round(trials.time_us.min()), trials.provenance.toolchain) == (80, 176, {"Optuna": "5.1.0"})


def altered(script):
    connection = sqlite3.connect(":memory:")
    connection.deserialize(DATABASE.data)
    connection.executescript(script)
    return connection.serialize()


def test_a_database_in_write_ahead_mode_is_read():
    assert len(DATABASE.read(DATABASE.data[:18] + b"\2\2" + DATABASE.data[20:])) == 80


ENDLESS = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i trial_id, 0 objective, 1 value FROM n"
)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"DROP TABLE trial_values; CREATE VIEW trial_values AS {ENDLESS}", "no finished trial"),
        ("ALTER TABLE trials RENAME state TO old; ALTER TABLE trials ADD state AS (hex(zeroblob(1e8)))", "laid out"),
        (f"ALTER TABLE trials RENAME state TO old; ALTER TABLE trials ADD state DEFAULT '{'x' * 99_000}'", "damaged"),
        ("UPDATE trial_params SET param_value = 'many'", "laid out"),
    ],
    ids=["a view", "a generated column", "a default that fills every row", "a wrong type"],
)
def test_only_stored_rows_are_read(script, cause):
    with pytest.raises(InputError, match=cause):
        DATABASE.read(altered(script))
