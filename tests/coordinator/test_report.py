import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, quick_run

import counterplay
from counterplay.coordinator.folder import read_metrics, read_record
from counterplay.coordinator.report.chart import MAX_POINTS, ZERO_PLACE, Series, line_chart
from counterplay.coordinator.report.curves import charts_of
from counterplay.coordinator.report.page import write_report
from counterplay.coordinator.report.sittings import timeline, totals_by_player
from counterplay.coordinator.report.situations import situations_of
from counterplay.coordinator.results import Metrics
from counterplay.server.tally import Sitting

HOSTILE = '<script>alert("$x$")</script> 状态'


class Page(HTMLParser):
    """The tags, attributes and words of a report, as a browser would read them."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self._words = [], set(), []
        self.feed(path.read_text())
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self._words.append(data)


def matrix_game(rewards, **names):
    rewards = np.array(rewards, float)[None]
    transitions = np.ones((*rewards.shape[:3], 1))
    return counterplay.load(transitions=transitions, rewards=rewards, initial=[1], horizon=1, **names)


def fixed(*probabilities):
    return counterplay.Policy(None, np.array([0]), np.array([probabilities]))


def charts(game, result):
    lines = [Metrics(**{k: v for k, v in line.items() if k != "format_version"}) for line in read_metrics(result.out)]
    return {chart.title: chart for chart in charts_of(game, read_record(result.out), lines)}


def last_values(chart):
    return {line.name: line.points[-1].value for line in chart.lines}


def test_figures_match_a_hand_calculation():
    # The value of this game is 1/5. Against (1/2, 1/2) the rows earn 1/2 and 0; against (3/4, 1/4) the columns
    # concede 5/4 and -1/2. So play is worth 3/8, and the gap is 1/2 + 1/2.
    game = matrix_game([[2, -1], [-1, 1]], action_names_0=["top", "bottom"])
    result = quick_run(game, [fixed(0.75, 0.25), fixed(0.5, 0.5)], episodes=100)
    values = charts(game, result)["Expected return of player 0"]
    assert list(last_values(values).values()) == pytest.approx([0.375, 0.5, -0.5])
    assert values.level.place == pytest.approx(95 - 90 * (0.2 + 0.5), abs=0.01)
    text = Page(result.report).text
    assert "NashConv 1 exact" in text
    assert "top 75% bottom 25%" in text
    assert re.search(r"player 0 a policy \S+ 0 0.2 0.375 0.125", text)


def test_the_picture_follows_step_and_state_in_order_of_visits():
    game = counterplay.load("soccer")
    result = quick_run(game, episodes=3000)
    situations, sampled = situations_of(game, result)
    assert sampled == 3000
    assert [each.step for each in situations[:2]] == [0, 0]
    assert situations[0].share + situations[1].share == pytest.approx(1)
    assert [each.share for each in situations] == sorted((each.share for each in situations), reverse=True)
    for each in situations:
        state = next(state for state in range(game.state_count) if game.state_name(state) == each.name)
        assert each.board == game.render(state)
        for choice, policy in zip(each.choices, result.policies, strict=True):
            (row,) = policy.probabilities[(policy.step == each.step) & (policy.state == state)]
            assert [chance for _, chance in choice.actions] == pytest.approx(row)


def test_a_seat_without_a_policy_shows_sampled_figures_as_such():
    game = counterplay.load("rock-paper-scissors")
    result = quick_run(game, [lambda view: 1, "uniform"], episodes=50)
    bot, uniform = situations_of(game, result)[0][0].choices
    assert (bot.sampled, [chance for _, chance in bot.actions]) == (True, [0, 1, 0])
    assert (uniform.sampled, [chance for _, chance in uniform.actions]) == (False, pytest.approx([1 / 3] * 3))
    assert list(charts(game, result)) == ["Scores"]
    text = Page(result.report).text
    assert "NashConv unknown" in text
    assert "sampled moves" in text
    assert "Value (exact)" not in text


def test_general_sum_runs_show_both_gaps_and_the_joint_policy():
    game = counterplay.load("traffic-light")
    result = quick_run(game, episodes=500)
    assert last_values(charts(game, result)["Gap"]) == {"CCE gap": result.cce_gap, "CE gap": result.ce_gap}
    assert situations_of(game, result)[0][0].grid.chances == result.joint_policy.probabilities[0].tolist()
    assert "NashConv" not in Page(result.report).text


def test_a_joint_policy_of_three_players_is_listed_by_name():
    game = counterplay.load("public-goods:players=3")
    result = quick_run(game, episodes=500)
    chances = result.joint_policy.probabilities[0]
    likeliest = np.unravel_index(chances.argmax(), chances.shape)
    (choice,) = situations_of(game, result)[0][0].choices
    assert choice.actions[0] == (", ".join(map(game.action_name, range(3), likeliest)), chances.max())
    assert sum(chance for _, chance in choice.actions) + choice.others_chance == pytest.approx(1)


@pytest.mark.parametrize(("exact", "title"), [(3.0, "Regret"), (None, "Realized regret")])
def test_realized_regret_is_called_that(exact, title):
    game = counterplay.load("rock-paper-scissors")
    result = quick_run(game, "uniform", episodes=10)
    record = read_record(result.out) | {"regret": {"kind": "adversarial", "seat": 0}}
    lines = [Metrics(episodes=10, values=[0, 0], regret=exact, realized_regret=-7.0)]
    write_report(game, record, lines, replace(result, regret=exact, realized_regret=-7.0))
    (chart,) = charts_of(game, record, lines)
    assert (chart.title, last_values(chart)["realized regret"]) == (title, -7.0)
    assert ("Regret 3 adversarial, exact" if exact else "Realized regret −7") in Page(result.report).text


def test_upper_and_lower_values_share_a_chart_with_the_true_one():
    game = matrix_game([[2, -1], [-1, 1]])
    record = read_record(quick_run(game, "uniform", episodes=10).out)
    figures = {"agent-0": {"upper_value": 1.2, "lower_value": -0.8, "acceptance_rate": 0.5}}
    bounds, rate = charts_of(game, record, [Metrics(episodes=10, values=[0, 0], figures=figures)])
    assert list(last_values(bounds).values()) == [1.2, -0.8]
    assert bounds.level.place == 50
    assert (rate.title, last_values(rate)) == ("Acceptance rate", {"agent-0": 0.5})


def test_a_run_that_fails_at_once_reports_its_error():
    def bot(view):
        raise ValueError(HOSTILE)

    with pytest.raises(Exception, match="alert"):
        quick_run("rock-paper-scissors", bot, episodes=10, out="out")
    page = Page(Path("out/report.html"))
    assert "The run failed after 0 of 10 episodes" in page.text
    assert HOSTILE in page.text
    assert "script" not in page.tags


def test_a_broken_renderer_does_not_lose_the_run():
    game = replace(counterplay.load("rock-paper-scissors"), renderer=lambda state: 1 / 0)
    assert "ZeroDivisionError" in Page(quick_run(game, "uniform", episodes=10).report).text


def test_users_text_stays_text_and_a_crowded_page_stays_small():
    game = matrix_game(np.random.default_rng(0).normal(size=(300, 2)), player_names=[HOSTILE, "x" * 10**5])
    game = replace(game, name=HOSTILE, state_names=[HOSTILE], renderer=lambda state: (HOSTILE * 500 + "\n") * 500)
    game = replace(game, action_names=[[f"{HOSTILE} {action}" for action in range(300)], ["a\udc80", "b"]])
    result = quick_run(replace(game, action_names=None), "uniform", episodes=10_000, forfeit=True)
    sittings = [Sitting(at % 2, f"{HOSTILE} {at % 100}", True, 2 * at, 2, 1.0, 3) for at in range(5000)]
    lines = [Metrics(episodes=at + 1, scores=[at, -at], figures={"agent-0": {HOSTILE: at}}) for at in range(5000)]
    write_report(game, read_record(result.out), lines, replace(result, sittings=sittings))
    page = Page(result.report)
    assert result.report.stat().st_size < 120_000
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert not re.search(r"url\(|@import", result.report.read_text())
    assert f"{HOSTILE} 99 outside 0.5 3 2 9,998" in page.text
    assert f"{HOSTILE} 0 outside 0.5 150 100 0" in page.text
    assert "295 others 98%" in page.text
    assert "scored as forfeits" in page.text


def test_the_timeline_shows_even_the_shortest_sitting():
    sittings = [
        Sitting(0, "learner", False, 0, 500_000),
        Sitting(0, "ana", True, 500_000, 1, 1.0),
        Sitting(0, "learner", False, 500_001, 249_999),
        Sitting(0, "ana", True, 750_000, 250_000, -3.0, 2),
    ]
    assert timeline(sittings, 0, 10**6) == [(50, 0.5), (75, 25)]
    assert timeline(sittings, 1, 10**6) == []
    assert totals_by_player(sittings)[1] == Sitting(0, "ana", True, 500_000, 250_001, -2.0, 2)


def test_a_power_law_is_straight_and_passes_through_its_ticks():
    chart = line_chart("", "", [Series("", [(10**power, 10.0**-power) for power in range(5)])], zero_up_to=0)
    points = chart.lines[0].points
    assert np.diff([point.y for point in points]) == pytest.approx(22.5)
    assert {(point.x, point.y) for point in points} == {
        (x.place, y.place) for x, y in zip(reversed(chart.x_ticks), chart.y_ticks, strict=True)
    }
    assert [tick.label for tick in chart.y_ticks] == ["1", "0.1", "0.01", "0.001", "10⁻⁴"]


def test_zeros_have_their_own_line_and_nulls_are_left_out():
    chart = line_chart("", "", [Series("", [(1, 0.5), (2, None), (3, 1e-17), (4, 0.0)])], zero_up_to=1e-13)
    assert [point.y == ZERO_PLACE for point in chart.lines[0].points] == [False, True, True]
    assert line_chart("", "", [Series("", [(0, 1.0), (1, None)])]) is None


@given(
    st.lists(st.none() | st.floats(), min_size=1, max_size=400), st.sampled_from([None, 0.0]), st.integers(1, 10**12)
)
def test_any_figures_stay_inside_the_frame(values, zero_up_to, stride):
    points = [((at + 1) * stride, value) for at, value in enumerate(values)]
    if chart := line_chart("", "", [Series("", points)], zero_up_to=zero_up_to):
        assert len(chart.lines[0].points) <= MAX_POINTS
        assert all(0 <= point.x <= 100 and 0 <= point.y <= 100 for point in chart.lines[0].points)
        for ticks in (chart.x_ticks, chart.y_ticks):
            assert 1 <= len({tick.label for tick in ticks}) == len(ticks) <= 8
            assert all(0 <= tick.place <= 100 for tick in ticks)


FRAMES = """<body style="margin: 0; white-space: nowrap" onload="measure()">
<iframe src="out/report.html" width="360" height="900"></iframe><iframe src="out/report.html" width="1200" height="900">
</iframe><script>
function measure() {
  document.title = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument.documentElement, box = page.querySelector(".plot").getBoundingClientRect();
    return [page.scrollWidth - page.clientWidth, frame.offsetLeft + box.left, box.top, box.width, box.height];
  }));
}
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_with_no_network_draws_the_gap_narrow_and_wide(tmp_path):
    from matplotlib.image import imread

    quick_run("soccer", episodes=3000, out="out")
    Path("frames.html").write_text(FRAMES)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-sync", "--disable-component-update", "--allow-file-access-from-files", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--window-size=1600,1100", f"--screenshot={tmp_path / 'shot.png'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *flags, (tmp_path / "frames.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    pixels = imread("shot.png")
    is_blue = pixels[..., 2] - pixels[..., 0] > 0.4
    narrow, wide = json.loads(re.search("<title>(.*)</title>", dom)[1])
    for overflow, *box in (narrow, wide):
        left, top, width, height = map(round, box)
        assert overflow == 0
        assert width > 200
        assert is_blue[top : top + height, left : left + width].any(axis=0).mean() > 0.9


def test_the_manual_names_every_file_key_and_column_of_a_run(cli):
    import pyarrow.parquet as pq

    printed = cli("run", "traffic-light", "--in-process", "--episodes", 20, "--out", "out", "--json").json
    out = Path("out")
    names = {
        *printed,
        *printed["sittings"][0],
        *read_record(out),
        *read_metrics(out)[0],
        *np.load(out / "policy-0.npz"),
    }
    names |= {*pq.read_table(out / "episodes").column_names, *(path.name for path in out.iterdir())}
    documented = set(re.findall(r"`([\w.-]+)/?`", (ROOT / "docs" / "run-folder.md").read_text()))
    assert {name.replace("1", "0") for name in names} <= documented
