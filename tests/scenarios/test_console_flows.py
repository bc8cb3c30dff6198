"""The console's pages of dataflows, in Chromium."""

from dataflows import Flow, counter, sh


def test_the_console_shows_a_failed_stage_as_text_and_steers_its_flow(serve, browser):
    server = serve({})
    assert "There are no flows" in browser.open(server, "flows").text()
    browser.look("flows-empty")
    shown = Flow(server, "readings", source={"run": counter(3), "output": "raw"},
                 check={"run": sh("echo '<b>no ${unit}</b>' >&2; exit 1"), "attempts": 1, "parameters": {"unit": "km"},
                        "input": "raw", "output": "good"}).start()
    shown.until("check", state="failed")
    assert browser.go("flows?again").rows() == [["readings", "running", "2", "1"]]
    browser.look("flows")
    browser.click("readings")
    browser.find("p", "its stderr ends: <b>no km</b>")
    assert [row[:2] for row in browser.rows('[aria-label="Stages"]')] == [["source", "finished"], ["check", "failed"]]
    browser.look("flow")
    browser.click("Stop")
    browser.find(".heading .badge", "stopped")
    browser.click("Delete"), browser.find("dialog"), browser.click("Delete")
    browser.find(".empty", "There are no flows")
