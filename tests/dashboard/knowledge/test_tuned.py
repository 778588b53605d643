"""A journey's hot operator meets the team's best known configuration."""

import json

from django.urls import reverse


def trace():
    """A step of 1 ms, with two products of 300 µs."""
    shapes = {"Input Dims": [[512, 256], [256, 1024]], "Input type": ["c10::Half", "c10::Half"]}
    spans = [("user_annotation", "ProfilerStep#1", 0, 1000, {})]
    for call in (1, 2):
        spans += [
            ("cpu_op", "aten::mm", 20 * call, 8, shapes),
            ("cuda_runtime", "cudaLaunchKernel", 20 * call + 2, 4, {"correlation": call}),
            ("kernel", "gemm", 300 * call - 250, 300, {"correlation": call, "device": 0, "stream": 7}),
        ]
    events = [dict(zip(("cat", "name", "ts", "dur", "args"), span, strict=True), ph="X", tid=1) for span in spans]
    devices = [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}]
    return "model.json", json.dumps({"deviceProperties": devices, "traceEvents": events})


def sweep(best_us, device="H100 SXM"):
    rows = [f"matmul,fp16,{device},512,1024,256,{tile},{best_us * slower}" for tile, slower in [(32, 2), (128, 1)]]
    return "matmul.csv", "\n".join(["operator,dtype,device,M,N,K,block_m,time_us", *rows, ""])


def test_it_follows_the_teams_runs_and_stays_inside_the_team(make_run, client, team):
    journey = make_run(trace())
    link = journey.current_report.share_links.create(team=team)

    def page():
        return client.get(reverse("run", args=[journey.id]), follow=True).text

    make_run(sweep(50, "MI300X"))
    assert "Already tuned" not in page()

    make_run(sweep(100))
    assert all(part in page() for part in ("would save 400 µs", "from 1 ms to 600 µs", "block_m=128"))
    shared = client.get(link.get_absolute_url(), follow=True).text
    assert "What to tune first" in shared and "block_m" not in shared

    make_run(sweep(320))
    assert "little or nothing" in page() and "block_m=128" not in page()
