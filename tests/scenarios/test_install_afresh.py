"""Installing from nothing, which takes minutes and Debian's archive."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, eventually, write_files
from installs import (ORDER_TASK, assert_exports_only_its_own, assert_orders, build_with_cmake, build_with_pkg_config,
                      first_app, make_package, run, skip_if_sanitized)
from machines import booted, bootstrap

pytestmark = pytest.mark.slow
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and containers need root")
APP = "/var/lib/lather/app"
WSDL = "http://127.0.0.1:8080/tasks?wsdl"
# /var/spool/open and /home/open are for everybody to write in, so only the unit can be what forbids it.
PROBE = {
    "tasks/probe.yaml": """
        outputs: {report: string}
        steps: [{call: look}]
        result: {report: $look.report}
        """,
    "components/look.yaml": "{kind: exec, run: [sh, look.sh], outputs: {report: string}}",
    "look.sh": """
        writable=$(for folder in . /tmp /var/spool/open /home/open; do touch $folder/made && echo $folder; done)
        status=$(grep -E '^(CapBnd|NoNewPrivs):' /proc/self/status)
        printf '{"report": "%s"}' "$(echo $(id -un) $writable $status)"
        """,
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return make_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def debian(package, tmp_path_factory):
    """Its folder and the words that run a command in it, with the package and only what that depends on."""
    root = tmp_path_factory.mktemp("debian")
    root.chmod(0o755)
    inside = bootstrap(root)
    shutil.copy(package, root / "lather.deb")
    run(*inside, "apt-get", "update")
    run(*inside, "apt-get", "install", "--yes", "--no-install-recommends", "/lather.deb")
    yield root, inside
    shutil.rmtree(root)


def test_lintian_finds_nothing(package):
    assert run("lintian", "--allow-root", "--tag-display-limit", "0", "--fail-on", "error,warning", package) == ""


@needs_root
def test_the_package_needs_nothing_that_it_does_not_name(debian):
    root, inside = debian
    order = build_with_pkg_config(root / "usr", root)
    with first_app([*inside, "lather"], root / "srv/first", seen_as="/srv/first") as url:
        assert_orders([*inside, f"/{order.name}"], url)
    assert run(*inside, "lather", "shell", "--eval", "6 * 7") == "42\n"


@needs_root
def test_the_life_of_the_service(debian):
    root, chroot = debian
    run(*chroot, "apt-get", "install", "--yes", "--no-install-recommends", "systemd")
    run(*chroot, "install", "-d", "-m", "777", "/var/spool/open", "/home/open")
    app = root / APP[1:]
    with booted(root) as inside:
        def sh(line):
            return run(*inside, "sh", "-c", line).strip()

        def unit(name):
            return sh(f"systemctl show --value --property {name} lather")

        def call(task):
            return json.loads(sh(f"lather call '{WSDL}' {task}"))

        def answers(task):
            return subprocess.run([*inside, "lather", "call", WSDL, task], capture_output=True).returncode == 0

        # Installing starts nothing, with systemd running too.
        sh("dpkg --purge lather && dpkg --install /lather.deb")
        assert (unit("ActiveState"), unit("UnitFileState")) == ("inactive", "disabled")
        assert sh("stat -c '%U %a' /var/lib/lather") == "lather 750"

        # It serves once `systemctl` returns, on loopback alone.
        sh(f"runuser -u lather -- lather init {APP} && systemctl enable --now lather")
        assert call("hello") == {"greeting": "Hello, world!"}
        assert re.findall(r": (\w+):\w+ \w+:0000 0A", sh("cat /proc/net/tcp /proc/net/tcp6")) == ["0100007F"]

        # A reload brings a program, which runs confined.
        first = unit("MainPID")
        write_files(app, PROBE)
        sh("systemctl reload lather")
        eventually(lambda: answers("probe"), "the reload")
        assert call("probe") == {"report": "lather . /tmp CapBnd: 0000000000000000 NoNewPrivs: 1"}
        write_files(app, {"tasks/broken.yaml": "steps: [{call: nothing}]"})
        sh("! systemctl reload lather")
        (app / "tasks/broken.yaml").unlink()
        assert unit("MainPID") == first

        # The store outlives a crash, an upgrade, and a purge; the administrator's options outlive the upgrade.
        sh("lather space write kept && systemctl kill --signal KILL --kill-whom main lather")
        eventually(lambda: unit("MainPID") != first and unit("ActiveState") == "active", "the restart")
        sh("echo 'LATHER_OPTIONS=\"--listen 127.0.0.1:8081\"' >>/etc/default/lather && dpkg --install /lather.deb")
        count = "lather space count kept --url http://127.0.0.1:8081"
        assert sh(count) == "1"
        options = (root / "etc/default/lather").read_text()
        assert "/var/lib/lather is kept" in sh("dpkg --purge lather")
        assert (unit("ActiveState"), unit("Result")) == ("inactive", "success")
        assert sh("find /etc -name 'lather*'") == ""
        sh("dpkg --install /lather.deb")
        (root / "etc/default/lather").write_text(options)
        sh("systemctl start lather")
        assert sh(count) == "1"

        # The manual's way to a port below 1024.
        drop_in = re.search(r"```ini\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)[1]
        write_files(root / "etc", {"systemd/system/lather.service.d/override.conf": drop_in,
                                   "default/lather": "LATHER_OPTIONS=--listen=127.0.0.1:443"})
        sh("mkdir /srv/reports && systemctl daemon-reload && systemctl restart lather")
        assert sh(count.replace("8081", "443")) == "1"


def test_a_build_from_a_git_url_installs_and_works(tmp_path):
    skip_if_sanitized()
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    run("git", "clone", ROOT.as_uri(), source)
    run(source / "scripts/build")
    run("cmake", "--install", source / "build", "--prefix", prefix)
    shutil.rmtree(source)
    assert_exports_only_its_own(next(prefix.rglob("liblather.so")))
    with first_app([prefix / "bin/lather"], tmp_path / "app") as url:
        assert_orders([build_with_pkg_config(prefix, tmp_path)], url)
        found = build_with_cmake("find_package(lather REQUIRED)", tmp_path / "shop", f"-DCMAKE_PREFIX_PATH={prefix}")
        assert_orders([found], url)


def test_a_project_fetches_the_library(tmp_path, serve):
    skip_if_sanitized()
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    order = build_with_cmake(f"""include(FetchContent)
        FetchContent_Declare(lather GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG {commit})
        FetchContent_MakeAvailable(lather)""", tmp_path)
    assert_orders([order], serve({"tasks/placeOrder.yaml": ORDER_TASK}).url)
