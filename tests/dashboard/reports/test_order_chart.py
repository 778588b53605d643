from dashboard.reports import stored


def test_a_failed_trial_keeps_its_number(make_run, signed_in, owner):
    report = make_run(("log.csv", "block_m,status,time_us\n16,ok,9\n32,failed,\n64,ok,4\n128,ok,6\n")).current_report
    chart = signed_in(owner).get(f"{report.get_absolute_url()}charts/{stored.summary_of(report).featured}/order.csv")
    assert [line.split(",")[0] for line in chart.text.splitlines()] == ["trial", "1", "3", "4"]
