import random
from dataclasses import replace

import numpy as np
import pytest

from attribution.guide.advice import Guide
from attribution.guide.advisor import Advisor
from attribution.models.saving import from_json, to_json
from attribution.records.codec import decode, encode
from attribution.records.errors import InputError
from attribution.timing.pooling import group_workloads
from tests.data import LATER_RUNS, PUBLISHED, RECORDED, corpus
from tests.guide_logs import SHAPES, builders_of, configs, guides_of, read, sweep_rows, true_time, write

UNSEEN = [(60, 130, 7000), (700, 900, 500), (2500, 2100, 1000), (3300, 330, 200), (200, 400, 3000)]


def builder_of(folder, rows, **options):
    return next(builders_of(read(write(folder, rows), **options)))


def caveats(builder):
    return " ".join(map(str, builder.caveats()))


def true_loss(shape, chosen):
    return min(true_time(shape, each) for each in chosen) / min(true_time(shape, each) for each in configs()) - 1


def loss_on_unseen(builder, names="MNK"):
    answers = [builder.recommend(dict(zip(names, shape, strict=True))) for shape in UNSEEN]
    return np.mean([true_loss(shape, [answer.params]) for shape, answer in zip(UNSEEN, answers, strict=True)])


def rules_for(guide, shape):
    return [rule for rule in guide.rules if all(condition.holds(shape) for condition in rule.conditions)]


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return builder_of(tmp_path_factory.mktemp("sweep"), sweep_rows())


def test_shapes_that_tiles_do_not_divide_get_a_configuration_near_their_best(builder):
    assert loss_on_unseen(builder) < 0.05


def test_it_holds_where_the_names_of_the_shape_say_nothing(tmp_path):
    names = ["rows", "width", "depth"]
    builder = builder_of(tmp_path, sweep_rows(shape_names=names), shape=names)
    assert loss_on_unseen(builder, names) < 0.05
    assert "rows × width × depth" in caveats(builder)


def test_a_measured_shape_gets_its_own_winner(builder):
    answer = builder.recommend({"m": 300, "n": 700, "k": 900})
    assert (true_loss((300, 700, 900), [answer.params]), answer.basis, answer.expected_loss) == (0, "measured", 0)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"M": 1, "N": 2}, "K needs a value. The log's shapes have M, N and K"),
        ({"M": 1, "N": 2, "K": 3, "Q": 4}, "no size called Q"),
        ({"M": 0, "N": 2, "K": 3}, "M needs a positive number"),
        ({"M": "big", "N": 2, "K": 3}, "M needs a positive number"),
    ],
)
def test_a_shape_that_does_not_fit_the_log_is_refused(builder, shape, message):
    with pytest.raises(InputError, match=message):
        builder.recommend(shape)


def test_an_extrapolation_says_so(builder):
    said = str(builder.recommend({"M": 90_000, "N": 700, "K": 900}).why[-1])
    assert (
        said == "This is an extrapolation, so the gap to the best may be larger. "
        "M=90000 is outside the range tried, 40 to 5000."
    )
    assert not builder.recommend({"M": 9000, "N": 700, "K": 900}).extrapolated


def test_far_outside_the_data_no_loss_is_promised_and_the_advice_stays_sensible(builder):
    answer = builder.recommend(dict.fromkeys("MNK", 10**9))
    assert (answer.expected_loss, answer.extrapolated) == (None, True)
    assert true_loss((10**9,) * 3, [answer.params]) < 0.05


def test_a_stored_advisor_gives_the_same_answer(builder):
    shape = {"M": 77, "N": 768, "K": 3072}
    assert from_json(to_json(builder.advisor), Advisor).recommend(shape) == builder.recommend(shape)


def test_exactly_one_rule_covers_any_shape_and_its_loss_is_the_true_one(builder):
    guide, draw = builder.guide(), random.Random(0).randint
    assert all(len(rules_for(guide, {name: draw(1, 9999) for name in "MNK"})) == 1 for _ in range(200))
    assert sum(rule.shape_count for rule in guide.rules) == len(SHAPES)
    for rule in guide.rules:
        losses = [true_loss(tuple(shape.values()), [rule.params]) for shape in rule.shapes]
        assert (rule.loss, rule.worst_loss) == pytest.approx((np.mean(losses), max(losses)), abs=1e-3)


def test_the_promised_loss_is_what_a_guide_without_each_shape_loses_on_it(builder, tmp_path):
    lists = [builder_of(tmp_path, sweep_rows([s for s in SHAPES if s != shape])).space(2).configs for shape in SHAPES]
    losses = [true_loss(shape, chosen) for shape, chosen in zip(SHAPES, lists, strict=True)]
    promised = builder.space(2).chosen
    assert max(losses) > 0.01
    assert (promised.expected_loss, promised.worst_loss) == pytest.approx((np.mean(losses), max(losses)), abs=0.02)


def test_a_larger_budget_extends_the_list_and_never_loses_more(builder):
    small, large = builder.space(5), builder.space(10_000)
    assert (len(small.configs), len(large.configs)) == (5, 64)
    assert large.configs[:5] == small.configs
    losses = [point.expected_loss for point in large.curve]
    assert losses == sorted(losses, reverse=True)


def test_a_value_that_is_always_slower_is_dropped_with_its_price(builder):
    unroll = builder.space().values[-1]
    assert (unroll.kept, unroll.dropped) == ([1], [2])
    assert str(unroll.reason) == "Best values: 1 (6 shapes). The best with 2 is at least 20% slower."


def test_the_order_of_rows_changes_nothing(builder, tmp_path):
    rows = sweep_rows()
    random.Random(1).shuffle(rows)
    assert builder_of(tmp_path, rows).guide() == builder.guide()


def test_the_unit_changes_no_choice(builder, tmp_path):
    assert builder_of(tmp_path, sweep_rows(), unit="ms").space(8).configs == builder.space(8).configs


def test_what_fails_is_never_advised(tmp_path):
    builder = builder_of(tmp_path, sweep_rows(fails=lambda shape, config: config["block_m"] * config["block_n"] > 4096))
    space = builder.space(64)
    advised = [*space.configs, builder.recommend({"M": 4000, "N": 4000, "K": 4000}).params]
    assert all(config["block_m"] * config["block_n"] <= 4096 for config in advised)
    assert [rule.constraint for rule in space.constraints] == ["block_m * block_n <= 4096"]


def test_tuning_time_is_given_before_and_after(tmp_path):
    trials = read(write(tmp_path, sweep_rows()))
    space = next(builders_of(replace(trials, cost_s=np.full(len(trials), 30.0)))).space(4)
    assert (space.cost_s, space.chosen.cost_s) == (64 * 30, 4 * 30)
    assert str(space.text).endswith("Tuning one shape goes from 32 min to 2 min.")


def test_a_sparse_log_still_helps_and_says_what_it_lacks(tmp_path):
    builder = builder_of(tmp_path, random.Random(2).sample(sweep_rows(), 120))
    assert loss_on_unseen(builder) < 0.15
    assert "true best may be faster" in caveats(builder)
    assert builder.recommend({"M": 300, "N": 700, "K": 900}).expected_loss is None


def test_a_sparse_log_promises_no_less_than_it_loses_against_the_whole_sweep(tmp_path):
    header, *lines = (RECORDED / "conv2d.csv").read_text().splitlines()
    (tmp_path / "conv2d.csv").write_text("\n".join([header, *random.Random(0).sample(lines, 800)]))
    sparse, losses, promises = read(tmp_path / "conv2d.csv"), [], []
    for whole, part in zip(group_workloads(read(RECORDED / "conv2d.csv")), group_workloads(sparse), strict=True):
        answer = next(builders_of(sparse.take(np.setdiff1d(range(800), part.trial_rows)))).recommend(whole.shape)
        losses.append(whole.time_us[whole.matching(answer.params)].min() / np.nanmin(whole.time_us) - 1)
        promises.append(answer.expected_loss)
    assert np.mean(losses) <= np.mean(promises) < 0.3


def test_a_search_of_one_shape_does_not_claim_to_have_found_its_best(tmp_path):
    rows = sweep_rows(SHAPES[:1])
    assert builder_of(tmp_path, rows).recommend({}).expected_loss == 0
    assert builder_of(tmp_path, random.Random(0).sample(rows, 15)).recommend({}).expected_loss is None


def test_values_that_belong_to_one_shape_each_are_flagged(builder, tmp_path):
    rows = [
        {"M": size, "kernel": f"mm_{size}_{index}", "time_us": size + index} for size in (8, 64) for index in range(4)
    ]
    assert "kernel occur on one shape only" in caveats(builder_of(tmp_path, rows, shape=["M"]))
    assert "one shape only" not in caveats(builder)


def test_a_log_of_winners_gives_rules_and_no_loss(tmp_path):
    winners = [min(sweep_rows([shape]), key=lambda row: row["time_us"]) for shape in SHAPES]
    builder = builder_of(tmp_path, winners, shape=["M", "N", "K"])
    guide, answer = builder.guide(), builder.recommend({"M": 42, "N": 100, "K": 9100})
    assert answer.params.items() <= winners[0].items()
    assert {answer.expected_loss, guide.rules_loss, guide.space.chosen.expected_loss, guide.rules[0].loss} == {None}
    assert len(guide.rules) > 1
    assert "the gap to the best cannot be measured" in str(guide.caveats[0])


def test_devices_are_never_pooled(tmp_path):
    rows = [row | {"device": "T4"} for row in sweep_rows(SHAPES[:2])] + [
        row | {"device": "A100"} for row in sweep_rows(SHAPES[2:3])
    ]
    guides = guides_of(read(write(tmp_path, rows)))
    assert [(guide.device, guide.shape_count) for guide in guides] == [("T4", 2), ("A100", 1)]


def test_a_shape_column_of_text_can_decide_a_rule(tmp_path):
    rows = [
        {"layout": layout, "size": size, "order": order, "time_us": size * (1 if order == layout else 2)}
        for layout in ("row", "column")
        for size in (10, 20, 40)
        for order in ("row", "column")
    ]
    guide = builder_of(tmp_path, rows, shape=["layout", "size"]).guide()
    for layout in ("row", "column"):
        assert [rule.params for rule in rules_for(guide, {"layout": layout, "size": 30})] == [{"order": layout}]


def test_the_published_conv2d_fixes_split_k_keeps_block_m_64_and_drops_block_k_16():
    [guide] = guides_of(read(PUBLISHED / "ascend-conv2d.csv"))
    values = {each.name: each for each in guide.space.values}
    assert (values["split_k"].kept, values["block_m"].kept, values["block_k"].dropped) == ([True], [64], [16])
    assert guide.space.chosen.expected_loss is None
    assert "this advice is not checked on other shapes" in str(guide.caveats[0])


def test_the_recorded_conv2d_splits_k_for_small_images_with_many_channels_only():
    builder = next(builders_of(read(RECORDED / "conv2d.csv")))
    guide = decode(encode(builder.guide()), Guide)
    for channels, side, split in [(512, 7, True), (256, 14, True), (384, 10, True), (3, 512, False), (64, 112, False)]:
        shape = {"N": 1, "C": channels, "H": side, "W": side, "out_channels": max(channels, 64), "kernel": 3}
        assert rules_for(guide, shape)[0].params["split_k"] is split
        assert builder.recommend(shape).params["split_k"] is split
    assert guide.recommend_loss < 0.05
    assert guide.space.chosen.size == 27
    assert guide.space.chosen.expected_loss < 0.01


def test_the_cutlass_sweep_loses_little_on_sizes_left_out():
    builder = next(builders_of(read(corpus("tuners/cutlass/square_121x10.gemm.csv"))))
    assert builder.advisor.expected_loss < 0.05


def test_a_find_on_one_shape_claims_no_loss_elsewhere_and_does_not_lengthen_the_list(builder, tmp_path):
    rows = sweep_rows()
    best = min((row for row in rows if row["M"] == 1500), key=lambda row: row["time_us"])
    guide = builder_of(tmp_path, [*rows, best | {"unroll": 0, "time_us": best["time_us"] * 0.8}]).guide()

    [rule] = [rule for rule in guide.rules if rule.params["unroll"] == 0 and rule.shape_count > 1]
    assert str(rule.loss_cell) == f"0% on 1 of {rule.shape_count}"
    assert guide.space.chosen.size <= builder.guide().space.chosen.size


def test_a_shape_with_a_few_trials_does_not_judge_a_sweeps_list(tmp_path):
    few = sweep_rows([(2000, 2000, 2000)])[:3]
    assert len(builder_of(tmp_path, [*sweep_rows(), *few]).validation.folds) == len(SHAPES)


def test_shapes_with_next_to_nothing_in_common_promise_no_loss():
    [builder] = builders_of(read(LATER_RUNS / "third.csv"))
    guide = builder.guide(budget=4)
    assert str(guide.space.text) == "Search all 4 configurations: nothing is left out."
    assert (guide.space.chosen.expected_loss, guide.rules_loss, guide.recommend_loss) == (None, None, None)
    assert "too few configurations in common" in caveats(builder)
