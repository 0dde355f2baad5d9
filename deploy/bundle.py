"""Gathers what a node needs into dist/cluster: a wheel of this checkout, and this machine's versions."""

import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

# Ray demands its own version on every node. The others decide the bits of a result.
PINNED = ("ray", "numpy", "numba", "llvmlite", "scipy", "grpcio", "protobuf")


def main() -> None:
    root = Path(__file__).resolve().parent.parent
    bundle = root / "dist" / "cluster"
    for stale in (bundle, root / "build" / "lib"):
        shutil.rmtree(stale, ignore_errors=True)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", bundle, root], check=True)
    (bundle / "versions.txt").write_text("".join(f"{name}=={version(name)}\n" for name in PINNED))
    (bundle / "python-version").write_text(platform.python_version())
    for script in ("setup.sh", "start.sh"):
        shutil.copy(root / "deploy" / script, bundle)


if __name__ == "__main__":
    main()
