import os
import signal

from benchmarks.servers import Site
from tests.derived_state import run_machine


def test_derived_state_equals_a_rebuild_after_every_step(team):
    run_machine(examples=2, number=1)


def test_so_it_does_on_postgresql_with_a_worker_behind_redis(tmp_path, postgres, redis):
    site = Site(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url)
    assert site.spawn("migrate").wait() == 0, site.log.read_text()
    worker = site.spawn("worker")
    try:
        site.python("import tests.derived_state as d; d.run_machine(examples=1, number=2, has_worker=True)")
    finally:
        os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
