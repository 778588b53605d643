"""A retrospective as the command line, Python and the API give it."""

from typing import Any

from msgspec.structs import asdict

from attribution.retrospective.report import Retrospective, WorkloadDetail


def retrospective_json(report: Retrospective) -> dict[str, Any]:
    workloads = list(map(workload_json, report.workloads))
    about = {"headline": report.summary.headline, "toolchain": report.summary.toolchain}
    return {**about, "workloads": workloads, "findings": report.findings}


def workload_json(detail: WorkloadDetail) -> dict[str, Any]:
    fields = asdict(detail) | detail.why.contract_fields()
    fields["device"] = detail.device or detail.why.profiled_device
    del fields["findings"], fields["index"]
    return fields
