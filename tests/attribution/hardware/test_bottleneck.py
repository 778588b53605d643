import pytest

from attribution.hardware.alerts import kernel_findings
from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.devices import choose_device
from attribution.hardware.launches import Counters
from attribution.records.ceilings import Ceilings
from attribution.records.roofline import Roofs, place


@pytest.mark.parametrize(
    ("values", "bottleneck"),
    [
        ({"compute_util": 0.85, "issue_util": 0.85, "matrix_util": 0.01, "memory_util": 0.2}, "scalar"),
        ({"compute_util": 0.85, "issue_util": 0.85, "vector_util": 0.75, "memory_util": 0.2}, "vector"),
        ({"compute_util": 0.9, "issue_util": 0.3, "matrix_util": 0.9, "memory_util": 0.5}, "matrix"),
        ({"compute_util": 0.81, "memory_util": 0.81, "l1_util": 0.81, "dram_util": 0.1}, "l1"),
        ({"compute_util": 0.2, "memory_util": 0.81, "dram_util": 0.1}, None),
        ({"compute_util": 0.2, "dram_util": 0.3, "waves": 0.5}, "parallelism"),
        ({"compute_util": 0.2, "dram_util": 0.3, "waves": 5}, "latency"),
        ({"vector_util": 0.4, "load_util": 0.86}, "transfer"),
        ({"vector_util": 0.4, "load_util": 0.2, "cores": 24, "active_cores": 8}, "parallelism"),
    ],
)
def test_verdicts(values, bottleneck):
    assert verdict_of(Counters(values)).bottleneck == bottleneck


@pytest.mark.parametrize(
    "values", [{}, {"registers": 64}, {"matrix_util": 0.45}, {"dram_util": 0.7}, {"matrix_util": 0.2, "l2_util": 0.2}]
)
def test_too_few_counters_give_no_verdict(values):
    assert verdict_of(Counters(values)) is None


@pytest.mark.parametrize(
    ("share", "other", "bottleneck"),
    [(0.6, None, "latency"), (0.7, None, "dram"), (0.7, 0.8, "dram"), (0.7, 0.9, "latency"), (0.8, 1.0, "dram")],
)
def test_a_unit_must_be_near_its_limit_with_nothing_showing_room(share, other, bottleneck):
    verdict = verdict_of(Counters({"matrix_util": 0.45, "dram_util": share}), other and Counters({"dram_util": other}))
    assert verdict.bottleneck == bottleneck
    assert ("reaches 90%, so it is not the bottleneck" in str(verdict.evidence)) == (other == 0.9)


def test_headroom_is_the_inverse_of_the_busiest_share():
    assert "1.25×" in str(verdict_of(Counters({"dram_util": 0.8})).headroom)


@pytest.mark.parametrize(
    ("values", "gflops", "codes"),
    [
        ({"dram_util": 0.94, "cores": 132, "active_cores": 128, "spills": 0}, 90, []),
        ({"dram_util": 0.95}, 90, ["bandwidth_saturated"]),
        ({"cores": 24, "active_cores": 16, "spill_requests": 10}, 10, ["idle_cores", "register_spill"]),
        ({"scratch_bytes": 64}, 10, ["register_spill"]),
        ({}, 97, ["bandwidth_saturated"]),
        ({}, 120, ["above_roof"]),
    ],
)
def test_findings_about_one_kernel(values, gflops, codes):
    point = place("k", 1, gflops, 1000, 100, basis="modelled")
    findings = list(kernel_findings("k", Counters(values), point))
    assert [finding.code for finding in findings] == codes
    assert all(finding.next_step for finding in findings)


def test_a_vector_benchmark_does_not_lower_the_matrix_units_roof():
    measured = Ceilings("clpeak", "a.log", Roofs({"FP16": 70_000, "FP32": 19_000}, {"DRAM": 1400}), vector_only=True)
    device = choose_device("A100-SXM4-40GB", [], [measured])
    assert [device.gflops[name] for name in ("fp16", "vector_fp16", "fp32")] == [312_000, 70_000, 19_000]
    assert (device.gb_per_s["DRAM"], device.basis) == (1400, "partly measured")


def test_peaks_measured_on_another_device_are_passed_over():
    measured = Ceilings("ceilings", "a.json", Roofs({"FP16": 1}, {"DRAM": 1}), device="H100 SXM")
    assert choose_device("T4", [], [measured]).gb_per_s == {"DRAM": 320}


def test_a_pipes_ratio_is_a_share_of_the_time_and_not_of_a_peak():
    verdict = verdict_of(Counters({"vector_util": 0.4, "load_util": 0.86}))
    assert "busy 86% of the time" in str(verdict.evidence)
    assert "peak" not in str(verdict.evidence)
    assert "at most" not in str(verdict.headroom)


@pytest.mark.parametrize(("basis", "hedged"), [("modelled", True), ("measured", False)])
def test_saturation_is_certain_only_where_the_traffic_was_counted(basis, hedged):
    (finding,) = kernel_findings("k", Counters(), place("k", 1, 97, 1000, 100, basis=basis))
    assert (finding.basis, "in cache" in str(finding.text)) == (basis, hedged)
