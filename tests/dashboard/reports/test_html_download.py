from dashboard.jobs.models import Job
from dashboard.runs.deletion import delete_run

BROWSER = {"Accept": "text/html,*/*"}
LOG = ("log.csv", "M,block_m,time_us\n100,16,9\n100,32,5\n")


def test_a_browser_follows_one_job_to_a_file_in_its_own_language(make_run, viewer, signed_in, run_jobs):
    client, url = signed_in(viewer), make_run(LOG).current_report.get_absolute_url() + "export.html"
    pages = [client.get(url, headers=BROWSER).url for _ in range(2)]
    assert pages[0] == pages[1] and Job.objects.filter(kind="export_html").count() == 1
    assert "Next in the queue" in client.get(pages[0]).text
    chinese = BROWSER | {"Accept-Language": "zh"}
    assert client.get(url, headers=chinese).url != pages[0]
    run_jobs()
    assert f"url={url}" in client.get(pages[0]).text
    files = [client.get(url, headers=headers) for headers in (BROWSER, chinese)]
    assert all("attachment" in file["Content-Disposition"] for file in files)
    assert '<html lang="en"' in files[0].text and '<html lang="zh' in files[1].text


def test_a_share_link_starts_no_job(make_run, client, team):
    link = make_run(LOG).current_report.share_links.create(team=team, summary="")
    assert "attachment" in client.get(f"{link.url}export.html", headers=BROWSER)["Content-Disposition"]
    assert not Job.objects.filter(kind="export_html").exists()


def test_a_deleted_run_leaves_no_export(make_run, owner, signed_in, run_jobs, django_capture_on_commit_callbacks):
    run = make_run(LOG)
    report = run.current_report
    signed_in(owner).get(report.get_absolute_url() + "export.html", headers=BROWSER)
    with django_capture_on_commit_callbacks(execute=True):
        delete_run(run, owner)
    run_jobs()
    assert not report.folder.exists() and not Job.objects.filter(state="failed").exists()
