"""The Celery application: on Redis where REDIS_URL is set, otherwise on a folder."""

from typing import Any
from uuid import uuid4

from celery import Celery
from django.conf import settings

from dashboard.jobs import runner

WORKER = uuid4()  # the same in all the processes of one worker


def _broker() -> dict[str, Any]:
    if settings.REDIS_URL:
        options = {
            # Fail fast in a request: the job's row is stored, and the sweep sends its message later.
            "socket_connect_timeout": 2,
            "max_retries": 0,
            # Leases do this job. An acknowledgement that fails while Redis is down would stall its worker for good.
            "ack_emulation": False,
        }
        return {"broker_url": settings.REDIS_URL, "broker_transport_options": options, "worker_prefetch_multiplier": 1}
    messages, control = settings.DATA_DIR / "queue/messages", settings.DATA_DIR / "queue/control"
    messages.mkdir(parents=True, exist_ok=True)
    folders = {"data_folder_in": str(messages), "data_folder_out": str(messages), "control_folder": str(control)}
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "dashboard.jobs.transport:Transport",
        "broker_transport_options": folders,
        "worker_prefetch_multiplier": 0,  # a polled transport stalls for seconds whenever a limit is reached
    }


app = Celery("retrotune")
app.conf.update(
    **_broker(),
    broker_connection_max_retries=None,
    task_acks_late=True,  # so that a busy worker holds back no message from an idle one
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_max_memory_per_child=400_000,  # kB; a process that read a huge file is replaced after its job
)


def queue_of(lane: str) -> str:
    return f"retrotune-{lane}"


@app.task(name="retrotune.run_jobs")
def run_jobs(lane: str) -> None:
    runner.work(lane, WORKER)
