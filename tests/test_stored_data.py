"""Files that earlier releases wrote. Each folder of tests/data is one format version, and is never rewritten."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, lines_of

import counterplay

VERSIONS = sorted((ROOT / "tests" / "data").iterdir())
RUNS = [run.parent for version in VERSIONS for run in sorted(version.glob("*/run.json"))]


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_stored_games_policies_and_episodes_open(version):
    run = version / "v-learning"
    for game in (version / "game.npz", version / "game.csv"):
        gaps = counterplay.evaluate(game, run / "policy-0.npz", run / "policy-1.npz")
        assert gaps.nash_conv == pytest.approx(lines_of(run)[-1]["nash_conv"])
    assert pd.read_parquet(run / "episodes").episode.unique().tolist() == list(range(0, 200, 32))


@pytest.mark.parametrize("run", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_checkpoint_gives_back_what_was_learned(run):
    shutil.copytree(run, "run")
    shutil.copy(run.parent / "game.npz", ".")
    restored = counterplay.resume("run", progress=False)
    assert restored.episodes == 200
    assert counterplay.evaluate("game.npz", restored.policies).nash_conv == pytest.approx(restored.nash_conv)
    assert counterplay.resume("run", episodes=300, progress=False).steps == 300
    assert not list(Path("run/checkpoints").glob("*.damaged"))
