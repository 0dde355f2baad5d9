import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Every test works in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_ray():
    """One local Ray for every test that needs it, since it takes seconds to start."""
    from counterplay.coordinator.ray_session import ray_session

    with ray_session(cpus=2):
        yield


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command in this process, and returns its exit status and output."""
    from support import Finished

    from counterplay.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["counterplay", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run
