import csv
import signal
import statistics
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support import quick_run

import counterplay
from counterplay import InputError, RunError
from counterplay.agent.fixed import Uniform
from counterplay.coordinator.compare.plot import band
from counterplay.coordinator.compare.results import Match, Spread, fitted_slope, summarize
from counterplay.coordinator.folder import RunFolder
from counterplay.coordinator.report.figures import line_style
from counterplay.coordinator.results import Metrics

GAME = "random:states=3,actions=2,horizon=2"
LEARNER = """
import os
from counterplay.agent.fixed import Uniform
from {neighbour} import LIMIT

class Mine(Uniform):
    def act(self, view):
        assert LIMIT > 0
        return super().act(view)

class Raises(Uniform):
    def act(self, view):
        raise ValueError("no idea")

class Dies(Uniform):
    def act(self, view):
        os._exit(1)
"""


@pytest.fixture(autouse=True)
def no_figure(request, monkeypatch):
    """Drawing takes most of a small comparison's time, so only tests that ask for `figure` do it."""
    if "figure" not in request.fixturenames:
        monkeypatch.setattr("counterplay.coordinator.compare.plot.plot_gaps", lambda *arguments: None)


@pytest.fixture
def figure():
    pass


@pytest.fixture
def neighbour(tmp_path):
    """Writes mine.py, and returns a file that it imports."""
    path = Path(f"limit_{tmp_path.name}.py")
    path.write_text("LIMIT = 1\n")
    Path("mine.py").write_text(LEARNER.format(neighbour=path.stem))
    return path


def compare(agents, game=GAME, **options):
    defaults = {"seeds": 2, "episodes": 200, "in_process": True, "progress": False}
    return counterplay.compare(game, agents, **defaults | options)


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def match(*points, seed=0):
    return Match("a", seed, [Metrics(episodes=at, nash_conv=gap, play_seconds=at / 10) for at, gap in points], False)


def test_the_command_gives_the_medians_of_the_same_runs_made_alone(cli, figure):
    arguments = ("compare", GAME, "v-learning", "nash", "--seeds", 3, "--seed", 5, "--episodes", 300, "--in-process")
    printed = cli(*arguments, "--json").json
    gaps = [quick_run(GAME, episodes=300, seed=seed).nash_conv for seed in (5, 6, 7)]
    learner, solved = printed["summaries"]
    assert learner["gap"] == {"median": statistics.median(gaps), "low": min(gaps), "high": max(gaps)}
    assert (learner["seeds"], solved["slope"], printed["skipped"]) == ([5, 6, 7], None, 0)
    out = Path(printed["out"])
    assert [float(row["nash_conv"]) for row in table(out / "matches.csv")[:3]] == gaps
    assert float(table(out / "summary.csv")[0]["gap_median"]) == statistics.median(gaps)
    assert len(table(out / "curves.csv")) > 20
    assert (out / "gap.png").read_bytes().startswith(b"\x89PNG")
    assert b"/FontFile2" in (out / "gap.pdf").read_bytes()
    again = cli(*arguments)
    assert "Playing 0 of 6" in again.err
    assert f"{statistics.median(gaps):.3g} [{min(gaps):.3g}, {max(gaps):.3g}]" in again.out


def test_more_seeds_and_agents_add_to_the_folder():
    first = compare(["v-learning"])
    second = compare(["uniform", "v-learning"], seeds=3)
    assert (second.out, second.skipped, len(second.matches)) == (first.out, 2, 6)
    assert second.matches[3:5] == first.matches


@pytest.mark.parametrize(
    ("change", "words"),
    [({"episodes": 100}, "episodes 200, not 100"), ({"until": 0.1}, "until"), ({"horizon": 3}, "other rules")],
)
def test_other_settings_are_never_mixed_in(change, words):
    first = compare("uniform")
    assert compare("uniform", **change).skipped == 0
    with pytest.raises(InputError, match=words):
        compare("uniform", out=first.out, **change)
    assert compare("uniform").skipped == 2


def test_an_edited_learner_plays_again(neighbour):
    agents = ["mine.py:Mine", "uniform"]
    assert [compare(agents).skipped, compare(agents).skipped] == [0, 4]
    for edited in (Path("mine.py"), neighbour):
        edited.write_text(edited.read_text() + "RATE = 2\n")
        assert compare(agents).skipped == 2


def test_changed_objects_play_again(monkeypatch):
    def policy(chance):
        return counterplay.Policy(None, np.array([0]), np.array([[chance, 1 - chance]]))

    def bot(action):
        return lambda view: action

    class Tuned(Uniform):
        rate = 1

    def skipped(agent):
        return compare({"mine": agent}, seeds=1).skipped

    assert [skipped(policy(0.5)), skipped(policy(0.5)), skipped(policy(0.25))] == [0, 1, 0]
    assert [skipped(bot(0)), skipped(bot(0)), skipped(bot(1))] == [0, 1, 0]
    assert [skipped(Tuned), skipped(Tuned)] == [0, 1]
    Tuned.rate = 2
    assert skipped(Tuned) == 0
    monkeypatch.delattr(sys.modules[__name__], "__file__")  # as in a notebook
    assert [skipped(Tuned), skipped(Tuned)] == [0, 0]


def test_a_damaged_match_plays_again():
    next((compare("uniform").out / "matches").iterdir()).write_text('{"format_')
    assert compare("uniform").skipped == 1


def test_a_failing_match_loses_no_other(cli, neighbour):
    ended = cli("compare", GAME, "mine.py:Raises", "uniform", "--episodes", 50, "--in-process", "--out", "out")
    assert ended.status == 1
    assert "3 of 6 matches failed" in ended.err
    assert "no idea" in ended.err
    assert [row["seeds"] for row in table(Path("out/summary.csv"))] == ["0", "3"]


def test_ctrl_c_keeps_whole_matches_only(monkeypatch):
    from counterplay.agent.v_learning import VLearning

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as ended:
        patch.setattr(VLearning, "learn", lambda *arguments: signal.raise_signal(signal.SIGINT))
        compare(["uniform", "v-learning"])
    assert (ended.value.result.status, len(ended.value.result.matches)) == ("interrupted", 1)
    assert compare(["uniform", "v-learning"]).skipped == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["uniform", "v-lerning"], "did you mean 'v-learning'"),
        (["uniform", "uniform"], "twice"),
        (["human"], "cannot be compared"),
        (["uniform", "--seeds", 0], "--seeds"),
        (["uniform", "--seeds", "1e9"], "--seeds"),
        (["uniform", "--in-process", "--address", "auto"], "--in-process"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, words):
    cli("compare", GAME, *arguments).refused(words)
    assert not list(Path().iterdir())


def test_a_folder_in_other_use_is_left_alone():
    with closing(RunFolder(Path("busy"))), pytest.raises(InputError, match="another command"):
        compare("uniform", out="busy")
    Path("busy/summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.csv"):
        compare("uniform", out="busy")
    with pytest.raises(InputError, match=r"run\.json"):
        compare("uniform", out=quick_run(GAME, episodes=10).out)


def test_names_stay_text_and_general_sum_games_use_both_gaps(figure):
    result = compare({"=1+1": "v-learning", r"_$\nonsense{$ ../x": "uniform"}, "traffic-light", seeds=1)
    assert [each.measure for each in result.summaries] == ["cce_gap", "cce_gap", "ce_gap", "ce_gap"]
    assert result.summaries[2].gap.median == quick_run("traffic-light", episodes=200).ce_gap
    assert table(result.out / "summary.csv")[0]["agent"] == "'=1+1"
    assert len(list((result.out / "matches").iterdir())) == 2


def test_agents_with_no_gap_or_one_evaluation_can_be_drawn(figure):
    result = compare({"bot": lambda view: 0, "nash": "nash"}, seeds=1, episodes=1)
    assert result.summaries[0].gap is None
    assert (result.out / "gap.pdf").exists()


def test_the_slope_is_fitted_to_the_end_of_the_curve():
    lines = match(*((2**power, min(1.0, 8 * 2 ** (-power / 2))) for power in range(14))).lines
    assert fitted_slope(lines, "nash_conv", 0) == pytest.approx(-0.5)
    assert fitted_slope(lines[:2], "nash_conv", 0) is None
    assert fitted_slope(lines, "nash_conv", 0.1) is None


def test_seeds_that_stop_early_keep_their_last_gap():
    matches = [match((1, 1), (10, 0.1)), match((1, 1), (100, 0.01)), match((1, 1), (10_000, 0.5))]
    curve = band(matches, "episodes", "nash_conv", 1e-9)
    assert (curve.x[0], curve.x[-1]) == (1, 100)
    assert [part[-1] for part in curve[1:]] == pytest.approx([0.01, 0.1, 0.5**0.5])
    summary = summarize("a", matches, "nash_conv", 0.1, 0)
    assert (summary.reached, summary.episodes) == (2, Spread(100, 10, 10_000))


def test_ten_styles_differ_both_in_colour_and_without_it():
    styles = [line_style(index) for index in range(10)]
    assert len({style["color"] for style in styles}) == len({style["marker"] for style in styles}) == 10


def test_ray_plays_the_same_matches_with_users_code_and_survives_a_crash(shared_ray, neighbour):
    agents = ["v-learning", "mine.py:Mine"]
    with pytest.raises(RunError, match="WorkerCrashedError") as failed:
        compare([*agents, "mine.py:Dies"], seeds=1, in_process=False, out="ray")
    result, here = failed.value.result, compare(agents, seeds=1)
    assert [each.agent for each in result.failures] == ["mine.py:Dies"]
    assert [each.gap for each in result.summaries[:2]] == [each.gap for each in here.summaries]


def test_a_cluster_with_no_free_cpu_says_so(shared_ray, monkeypatch):
    import ray
    from ray.util.placement_group import placement_group, remove_placement_group

    monkeypatch.setattr("counterplay.coordinator.compare.tasks.START_SECONDS", 0.5)
    everything = placement_group([{"CPU": ray.cluster_resources()["CPU"]}])
    try:
        assert everything.wait(60)
        with pytest.raises(RunError, match="started no match"):
            compare("uniform", in_process=False)
    finally:
        remove_placement_group(everything)
    monkeypatch.setattr("counterplay.coordinator.compare.tasks.live_nodes", list)
    with pytest.raises(RunError, match="needs a node with a CPU"):
        compare("uniform", in_process=False)
