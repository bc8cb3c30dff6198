"""A minimal Debian in a folder, and its systemd booted in a container that has no network but its own loopback."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE, eventually
from installs import run

CLEAN = ["env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND=noninteractive"]


def bootstrap(root):
    """Returns the words that run a command in it. What that command starts ends with it."""
    release = run("sh", "-c", '. /etc/os-release && echo "$VERSION_CODENAME"').strip()
    run("debootstrap", "--variant=minbase", release, root)
    return ["unshare", "--pid", "--kill-child", "--mount-proc", f"--root={root}", *CLEAN]


@contextmanager
def control_groups():
    """New groups below our own, in the hierarchies that systemd keeps its services in."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    hybrid = {"name=systemd": "/sys/fs/cgroup/systemd", "": "/sys/fs/cgroup/unified"}
    mounts = hybrid if "name=systemd" in own else {"": "/sys/fs/cgroup"}
    groups = [Path(mount + own[name], f"lather-test-{os.getpid()}") for name, mount in mounts.items()]
    for group in groups:
        group.mkdir()
    try:
        yield groups
    finally:
        for group in groups:
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)


def is_booted(process):
    try:
        is_systemd = Path(f"/proc/{process}/comm").read_text() == "systemd\n"
    except OSError:
        return False
    return is_systemd and Path(f"/proc/{process}/root/run/systemd/private").exists()


@contextmanager
def booted(root):
    """Gives the words that run a command in the container."""
    boot = ["systemd-nspawn", "--directory", root, "--machine", f"lather-test-{os.getpid()}", "--boot", "--quiet",
            "--private-network", "--register=no", "--keep-unit", "--link-journal=no", "--console=passive"]
    with control_groups() as groups:
        joining = "".join(f"echo $$ >{group}/cgroup.procs && " for group in groups) + 'exec "$@"'
        with subprocess.Popen(["sh", "-c", joining, "-", *boot]) as container:
            def systemd():
                assert container.poll() is None, "systemd-nspawn could not start the container"
                children = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text().split()
                return next((each for each in children if is_booted(each)), None)

            try:
                inside = ["nsenter", "--all", "--target", eventually(systemd, "the boot"), *CLEAN]
                subprocess.run([*inside, "systemctl", "is-system-running", "--wait"], timeout=4 * PATIENCE)
                yield inside
            finally:
                container.terminate()
