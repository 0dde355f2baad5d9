from pathlib import Path

import pytest
from support import ROOT

import counterplay
from counterplay.games import catalog

PATROL, SCHEDULE = ROOT / "examples/patrol.csv", ROOT / "examples/patrol_schedule.csv"


def test_the_catalog_is_listed(cli):
    listed = {entry["name"]: entry for entry in cli("games", "--json").json["games"]}
    assert list(listed) == catalog.names()
    assert listed["soccer"]["parameters"]["rows"] == 4
    assert listed["soccer"]["description"] in cli("games").out
    cli("games", "--export", "x.csv").refused("name the game")


def test_a_game_is_described_and_converted(cli):
    described = cli("games", PATROL, "--horizon", 3, "--export", "copy.XLSX", "--json").json
    assert [described[key] for key in ("states", "actions", "horizon", "zero_sum")] == [3, [6, 7], 3, True]
    assert cli("games", "copy.XLSX", "--json").json["fingerprint"] == described["fingerprint"]
    assert "general-sum" in cli("games", "shapley").out
    cli("games", "copy.XLSX", "--export", "copy.XLSX").refused("being read")


def test_names_cannot_steer_the_terminal(cli):
    Path("game.csv").write_text(",x,y\n\x1b[2Ja,1,2\nb,3,4\n")
    for shown in (cli("games", "game.csv"), cli("policy", "game.csv", "uniform", "--player", 0)):
        assert "\x1b" not in shown.out
        assert "\\x1b[2Ja" in shown.out


def test_a_policy_is_shown_by_name(cli):
    assert "2     store    shelves 66.7%, vault 33.3%" in cli("policy", PATROL, SCHEDULE).out
    shown = cli("policy", PATROL, SCHEDULE, "--json").json
    assert (shown["player"], shown["total_rows"], len(shown["rows"])) == (0, 21, 21)
    assert shown["rows"][0] == {
        "step": 0,
        "state": 0,
        "state_name": "outside",
        "plays": [{"actions": ["gate"], "probability": 1}],
    }


def test_a_long_policy_is_cut_short_with_a_way_to_the_rest(cli):
    lines = cli("policy", "random:states=100", "uniform", "--player", 0).out.splitlines()
    assert len(lines) == 43
    assert "--out" in lines[-1]


def test_a_solved_policy_survives_the_trip_through_a_table(cli):
    counterplay.solve(PATROL, out="solved")
    for player, name in enumerate(["patrol.xlsx", "intruder.csv"]):
        assert cli("policy", PATROL, f"solved/policy-{player}.npz", "--out", name).status == 0
    assert cli("evaluate", PATROL, "patrol.xlsx", "intruder.csv", "--json").json["nash_conv"] == pytest.approx(
        0, abs=1e-9
    )
    cli("evaluate", PATROL, "intruder.csv", "patrol.xlsx").refused("intruder.csv", "made for intruder")
    cli("policy", PATROL, "intruder.csv", "--out", "intruder.csv").refused("being read")
    cli("policy", PATROL, "intruder.csv", "--player", 2).refused("no player 2")


def test_a_typed_policy_takes_a_seat(cli):
    Path("rock.csv").write_text("action\nrock\n")
    Path("mix.csv").write_text("paper,scissors\n3/4,1/4\n")
    agents = ("--agent", "rock.csv", "--agent", "mix.csv")
    played = cli("run", "rock-paper-scissors", *agents, "--episodes", 10, "--in-process", "--json").json
    assert played["values"] == pytest.approx([-0.5, 0.5])


def test_policy_reads_a_folder_and_does_not_write_over_it(cli):
    cli("solve", "matching-pennies:heads=3", "--out", "best")
    command = ("policy", "matching-pennies:heads=3", "best")
    assert "tails 66.7%" in cli(*command, "--player", "0").out
    assert "with --player" in cli(*command).err
    assert cli(*command, "--player", "0", "--out", "best/policy-1.npz").status == 2
