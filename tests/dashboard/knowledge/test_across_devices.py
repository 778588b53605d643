"""An operator's page across devices follows its runs."""

from django.urls import reverse

from dashboard.catalog.models import Operator
from dashboard.knowledge.models import StoredPortability
from tests.device_logs import TIMES, device_log


def upload(make_run, device, times=None, **options):
    return make_run(("scan.csv", device_log({device: times or TIMES[device]}, **options)))


def page(client, **query):
    return client.get(reverse("operator-transfer", args=[Operator.objects.get().id]), query)


def test_it_comes_with_a_second_device_follows_a_rerun_and_goes_with_its_run(make_run, run_jobs, client):
    upload(make_run, "Lab A")
    assert "Nothing to compare yet" in page(client).text

    second = upload(make_run, "Lab B", names="UNROLL,num_stages")
    assert "104% at worst" in page(client).text
    assert "Across devices" in client.get(reverse("operator", args=[Operator.objects.get().id])).text

    rerun = upload(make_run, "Lab B", TIMES["Lab A"])
    assert "will do on the others" in page(client).text

    for run in (rerun, second):
        client.post(reverse("run-delete", args=[run.id]))
    run_jobs()
    assert not StoredPortability.objects.exists()


def test_choices_downloads_and_a_hostile_name(make_run, client):
    upload(make_run, "Lab A", sizes=(256, 512))
    upload(make_run, "<img src=x>", TIMES["Lab B"], sizes=(256, 512))
    wanted = StoredPortability.objects.get().record.shapes[1]

    shown = page(client, shape=wanted.key, budget=2)

    assert (shown.context["shape"].shape, shown.context["size"]) == ({"N": 512}, 2)
    assert "<img src=x>" not in shown.text and "&lt;img src=x&gt;" in shown.text
    assert page(client, shape="gone", budget="-1", kernel="x").status_code == 200
    assert len(page(client, export="csv", kernel=0, budget=2).text.splitlines()) == 3
    assert (
        page(client, export="csv", kernel=7).status_code == page(client, export="python", kernel=0).status_code == 404
    )
