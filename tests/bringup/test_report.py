import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from gatepilot_bringup.cli import main
from gatepilot_bringup.report import charts
from gatepilot_bringup.report.flight import RecordedFlight, Series
from gatepilot_core.state import Command
from gatepilot_recorder import flight_bag
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.footage import FootageSettings
from gatepilot_recorder.tracks import scan
from support.bags import FRAMES, Entry, flight, stamp, write_bag

HOSTILE = "holding: </script><img src=//localhost:9/x onerror=alert(1)>{{ 7*7 }}"


def recorded():
    entries = [Entry(entry.topic.replace("front", "camera"), entry.time_ns, entry.message) for entry in flight()]
    for frame in range(30):
        at = stamp(frame / 10)
        wild = Command(np.nan, np.inf, 1e300, 0) if frame == 20 else Command(4, 0, 0, 1)
        entries.append(Entry("/drone/policy/cmd_vel", at + 2_000_000, flight_bag.twist_stamped(at, wild)))
        entries.append(Entry("/drone/cmd_vel", at + 3_000_000, flight_bag.twist_stamped(at, Command(2, 0, 0, 0.5))))
    for second, state in [(0, "idle: not engaged yet"), (0.5, "flying: engaged"), (1.5, HOSTILE)]:
        entries.append(Entry("/drone/safety/state", stamp(second), flight_bag.string(state)))
    return sorted(entries, key=lambda entry: entry.time_ns)


def test_a_crashed_flights_report_works_in_a_browser_with_no_network_and_its_text_stays_text(tmp_path, capsys):
    (file,) = write_bag(tmp_path / "<b>bag", recorded()).glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 4 // 5])
    (file.parent / "metadata.yaml").unlink()
    assert main(["report", str(file.parent), f"--out={tmp_path}/report.html"]) == 0
    assert "cut off" in capsys.readouterr().err
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        assert program, "this test needs Chromium, as in `apt install chromium`"
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, errors.append)
        page.goto((tmp_path / "report.html").as_uri())
        assert page.inner_text("h1") == "Flight report: <b>bag"
        assert "cut off" in page.inner_text("#notes")
        assert page.locator(".events span").all_inner_texts()[1:] == ["0.50 s flying: engaged", f"1.50 s {HOSTILE}"]
        assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)") == [320] * 3
        assert (page.locator("#map path.flying").count(), page.locator(".chart").count()) == (1, 10)
        page.wait_for_function("() => document.querySelector('video').readyState >= 2")
        page.click(".events button.holding")
        assert page.eval_on_selector("video", "video => [video.currentTime, video.videoWidth]") == [1.5, 480]
    assert not errors
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "report.html").as_uri()]


def test_the_report_reads_the_flight_truly(tmp_path):
    with Bag(write_bag(tmp_path / "bag", recorded())) as bag:
        read = RecordedFlight(scan(bag), FootageSettings())
        (latency,) = read.latencies().values()
    assert (read.policy.row_at(1, 0), read.filtered.row_at(1, 0)) == ([4, 0, 0, 1], [2, 0, 0, 0.5])
    assert read.measured.row_at(1, 0.2) == pytest.approx([2, 0, 0.1, 0.5])
    assert latency.values == pytest.approx(3)
    x, y = np.array(charts.path_from_above(read, 1.2).track)[:, 1:].T
    assert np.diff(x)[0] < 0 and np.diff(y)[0] < 0  # it sets off along -x and +y, which is left and up the page


def test_a_bag_with_no_frames_has_a_report_and_one_with_nothing_is_refused(tmp_path, capsys):
    blind = [entry for entry in recorded() if "camera" not in entry.topic]
    assert main(["report", str(write_bag(tmp_path / "blind", blind)), f"--out={tmp_path}/a.html"]) == 0
    assert "flying: engaged" in (tmp_path / "a.html").read_text()
    bare = [entry for entry in flight() if entry.topic == FRAMES]
    assert main(["report", str(write_bag(tmp_path / "bare", bare)), f"--out={tmp_path}/b.html"]) == 0
    empty = write_bag(tmp_path / "empty", [Entry("/chat", stamp(0), flight_bag.string("hello"))])
    assert main(["report", str(empty), f"--out={tmp_path}/c.html"]) == 1
    assert "no frames, odometry or commands" in capsys.readouterr().err


def test_an_hours_chart_is_small_and_keeps_a_single_spike():
    seconds, values = np.arange(216_000) / 60, np.zeros((216_000, 1))
    values[123_457] = 10
    (path,) = charts.chart("", {"line": Series(seconds, values)}, 0, (0, 3600)).lines.values()
    assert len(path) < 30_000
    assert min(float(point.split()[1]) for point in path.split("L")[1:]) < 10
