"""Test hosts: a launcher and three nodes, each in its own namespaces, on a bridge with no route out.

They have the addresses, the user and the key that `deploy/ssh.yaml` names, so that file is used as shipped.
A node sees neither the checkout nor another host's files. This needs root, sshd and rsync.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ADDRESSES = {"launcher": "192.0.2.2", "head": "192.0.2.10", "worker-a": "192.0.2.11", "worker-b": "192.0.2.12"}
HOME = "/tmp/home"

# Runs as process 1 of a host.
BOOT = """set -e
hostname {name}
for kept in {kept}; do mount --bind -o ro,X-mount.mkdir $kept {base}/{name}/${{kept#/tmp/}}; done
mount --rbind {base}/{name} /tmp
mount --bind {base}/passwd /etc/passwd
mount --bind {base}/hosts /etc/hosts
mount --bind {base}/wheels /tmp/wheels
mount -t tmpfs none /dev/shm
mount -t tmpfs none /run
mkdir /run/sshd
for hidden in {hidden}; do mount -t tmpfs none $hidden; done
ip link set lo up
/tmp/sshd -D -e -f /tmp/sshd_config &
touch /tmp/booted
while :; do wait || true; sleep 1; done
"""

SSHD_CONFIG = f"""HostKey {HOME}/.ssh/counterplay
AuthorizedKeysFile {HOME}/.ssh/counterplay.pub
PermitRootLogin prohibit-password
StrictModes no
PidFile none
"""


def sh(*command):
    subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL)


class Hosts:
    def __init__(self, base):
        self.base = base
        self._processes = {}
        self._helpers = []
        self.environment = {
            "HOME": HOME,
            "PATH": f"{sys.base_prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": "/tmp/wheels",
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:0",
        }

    def home(self, name):
        """A host's home folder, as the test sees it."""
        return self.base / name / "home"

    def boot(self):
        self._prepare_files()
        self._processes["switch"] = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        own = Path("/proc/self/ns/net").readlink()
        while Path(f"/proc/{self._processes['switch'].pid}/ns/net").readlink() == own:
            time.sleep(0.01)
        self._ip("switch", "link add bridge0 up type bridge")
        for name, address in ADDRESSES.items():
            # The launcher uses the checkout, and every host this Python, even if they lie in the /tmp that it replaces.
            needed = [sys.base_prefix, *([ROOT, sys.prefix] if name == "launcher" else [])]
            hidden = [self.base, *([] if name == "launcher" else [ROOT])]
            script = BOOT.format(
                name=name,
                base=self.base,
                kept=" ".join(str(each) for each in needed if Path(each).is_relative_to("/tmp")),
                hidden=" ".join(str(each) for each in hidden if not each.is_relative_to("/tmp")),
            )
            isolation = ["unshare", "--net", "--pid", "--mount", "--uts", "--mount-proc", "--kill-child"]
            with (self.base / f"{name}.log").open("w") as log:
                process = self._processes[name] = subprocess.Popen(
                    [*isolation, "sh", "-c", script], cwd="/", stderr=log
                )
            while not (self.base / name / "booted").exists():
                assert process.poll() is None, (self.base / f"{name}.log").read_text()
                time.sleep(0.02)
            self._ip("switch", f"link add {name} up master bridge0 type veth peer name eth0 netns {process.pid}")
            self._ip(name, f"address add {address}/24 dev eth0")
            self._ip(name, "link set eth0 up")

    def start(self, name, script, **options):
        """Start a shell script on a host, in its home folder."""
        (init,) = (
            Path(f"/proc/{self._processes[name].pid}/task/{self._processes[name].pid}/children").read_text().split()
        )
        enter = ["nsenter", "--target", init, "--net", "--pid", "--mount", "--uts"]
        command = [*enter, "bash", "-c", f"cd; . ~/.bashrc; set -e; {script}"]
        return subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL, text=True, **options)

    def run(self, name, script):
        """Run a script to its end, and return its standard output."""
        # Into a file, since an SSH master that lives on would hold a pipe open.
        with tempfile.TemporaryFile("w+") as output:
            status = self.start(name, script, stdout=output).wait(timeout=900)
            output.seek(0)
            text = output.read()
        assert status == 0, f"{script} failed on {name}:\n{text}"
        return text

    def cut(self, name):
        self._ip("switch", f"link set {name} down")

    def power_off(self, name):
        self._processes[name].kill()
        self._processes[name].wait()

    def delay(self, name, milliseconds):
        """Delay a host's link in each direction. This needs vde_switch and wirefilter."""
        for command in ("tuntap add near mode tap", "tuntap add far mode tap", "link add bridge1 up type bridge"):
            self._ip("switch", command)
        for command in ("near up master bridge1", "far up master bridge0", f"{name} master bridge1"):
            self._ip("switch", f"link set {command}")
        socket = self.base / "vde"
        for command in (
            f"vde_switch --hub --tap near --sock {socket}",
            f"wirefilter -v {socket}:tap://far -d {milliseconds}",
        ):
            self._helpers.append(
                subprocess.Popen(
                    [*self._in_network("switch"), *command.split()], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
                )
            )
            time.sleep(1)

    def close(self):
        for process in [*self._helpers, *self._processes.values()]:
            process.kill()
            process.wait()

    def _in_network(self, name):
        return ["nsenter", f"--net=/proc/{self._processes[name].pid}/ns/net"]

    def _ip(self, name, command):
        sh(*self._in_network(name), "ip", *command.split())

    def _prepare_files(self):
        base, bundle = self.base, ROOT / "dist" / "cluster"
        sh(sys.executable, ROOT / "deploy" / "bundle.py")
        (wheel,) = bundle.glob("*.whl")
        sh(
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "-q",
            "-c",
            bundle / "versions.txt",
            "-w",
            base / "wheels",
            f"{wheel}[cluster]",
        )
        sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", base / "counterplay")
        (base / "passwd").write_text(f"ubuntu:x:0:0::{HOME}:/bin/bash\nsshd:x:74:74::/run/sshd:/usr/sbin/nologin\n")
        (base / "hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in ADDRESSES.items())
        )
        for name in ADDRESSES:
            home = self.home(name)
            (home / ".ssh").mkdir(parents=True)
            (base / name / "wheels").mkdir()
            (base / name).chmod(0o1777)
            shutil.copy(shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin"), base / name / "sshd")
            (base / name / "sshd_config").write_text(SSHD_CONFIG)
            for key in ("counterplay", "counterplay.pub"):
                shutil.copy(base / key, home / ".ssh")
            exports = dict(self.environment)
            if name == "launcher":
                exports["PATH"] = f"{Path(sys.executable).parent}:{exports['PATH']}"
                for folder in ("deploy", "dist/cluster"):
                    shutil.copytree(ROOT / folder, home / folder)
            (home / ".bashrc").write_text("".join(f"export {key}={value}\n" for key, value in exports.items()))


@contextmanager
def booted_hosts():
    with tempfile.TemporaryDirectory(prefix="counterplay-hosts-", dir="/var/tmp", ignore_cleanup_errors=True) as base:
        hosts = Hosts(Path(base))
        try:
            hosts.boot()
            yield hosts
        finally:
            hosts.close()
