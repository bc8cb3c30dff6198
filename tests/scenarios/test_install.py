"""The Debian package, unpacked. test_install_afresh.py installs it."""

import gzip
import re
import socket
import subprocess
import uuid

import pytest

from harness import LATHER, PATIENCE, ROOT, lather
from installs import (assert_exports_only_its_own, assert_orders, build_with_cmake, build_with_pkg_config, first_app,
                      make_package, run)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return make_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def prefix(package):
    run("dpkg-deb", "--raw-extract", package, package.parent / "root")
    return package.parent / "root/usr"


@pytest.fixture(scope="module")
def url(prefix, tmp_path_factory):
    with first_app([prefix / "bin/lather"], tmp_path_factory.mktemp("app")) as url:
        yield url


def test_a_program_links_by_pkg_config(prefix, url, tmp_path):
    assert_orders([build_with_pkg_config(prefix, tmp_path)], url)


def test_a_program_links_by_cmake_also_where_lib_is_a_link(prefix, url, tmp_path):
    (prefix.parent / "lib").symlink_to("usr/lib")
    found = f"-Dlather_DIR={prefix.parent / next(prefix.rglob('cmake/lather')).relative_to(prefix)}"
    assert_orders([build_with_cmake("find_package(lather 0.1 REQUIRED)", tmp_path, found)], url)


def test_the_library_exports_only_its_own_names(prefix):
    assert_exports_only_its_own(next(prefix.rglob("liblather.so")))


@pytest.mark.parametrize("name", ["bin/lather", "liblather.so"])
def test_the_binaries_are_hardened(prefix, name):
    text = run("readelf", "--wide", "--program-headers", "--dynamic", "--dyn-syms", next(prefix.rglob(name)))
    for mark in "file type is DYN", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail", "__vsnprintf_chk", r"GNU_STACK.* RW ":
        assert re.search(mark, text), mark
    assert "RUNPATH" not in text


def test_libraries_that_are_only_loaded_are_no_dependencies(package):
    needed = run("dpkg-deb", "--field", package, "Depends")
    wished = run("dpkg-deb", "--field", package, "Recommends", "Suggests")
    assert "libxmlsec1-openssl" in needed and "-dev" not in needed
    for library in "libedit", "libnats", "libqpid-proton":
        assert library in wished and library not in needed


def test_the_links_of_the_manual_lead_to_its_pages(prefix):
    manual = prefix / "share/doc/lather"
    links = re.findall(r"\]\((docs/[^)#]+)", (manual / "README.md").read_text())
    assert links and [link for link in links if not (manual / link).exists()] == []


def test_systemd_accepts_the_unit_and_finds_it_well_confined(prefix, tmp_path):
    unit = tmp_path / "lather.service"
    text = (prefix / "lib/systemd/system/lather.service").read_text()
    unit.write_text(re.sub(r"^(Exec\w+)=lather ", rf"\1={LATHER} ", text, flags=re.MULTILINE))
    # It passes over a key that it does not know, with a warning.
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert verdict.returncode == 0 and "lather.service" not in verdict.stderr, verdict.stderr
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


@pytest.mark.parametrize("is_abstract", [False, True])
def test_a_supervisor_is_told_when_the_server_is_ready(serve, tmp_path, is_abstract):
    name = f"@{uuid.uuid4()}" if is_abstract else str(tmp_path / "s")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind(re.sub("^@", "\0", name))
        supervisor.settimeout(PATIENCE)
        server = serve({
            "tasks/look.yaml": "outputs: {seen: string}\nsteps: [{call: probe}]\nresult: {seen: $probe.seen}",
            "components/probe.yaml": "kind: exec\nrun: [sh, probe.sh]\noutputs: {seen: string}",
            "probe.sh": """printf '{"seen": "%s"}' "${NOTIFY_SOCKET-nothing}" """,
        }, env={"NOTIFY_SOCKET": name})
        assert supervisor.recv(100) == b"READY=1"
        assert server.run("look") == {"seen": "nothing"}


def test_the_man_page_has_all_that_the_help_says(prefix):
    source = gzip.decompress((prefix / "share/man/man1/lather.1.gz").read_bytes()).decode()
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=1000n", input=source)
    sections = dict(re.findall(r"^   lather ([a-z ]+)\n((?:(?: {7}.*)?\n)+)", page, re.MULTILINE))
    listed = re.findall(r"^  ([a-z]+) ", lather("--help").stdout, re.MULTILINE)
    assert len(listed) > 20 and set(listed) < set(sections)
    for name in "call", "jobs submit", "stream send", "space read":
        said = lather(*name.split(), "--help").stdout.removeprefix("usage:").replace("`", "")
        assert sections[name].split() == said.split()


BASH = """
    source "$1/share/bash-completion/completions/lather"
    compopt() { :; }
    read -ra COMP_WORDS <<<"$2."
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    COMP_WORDS[-1]=${COMP_WORDS[-1]%.}
    _lather lather "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\\n' "${COMPREPLY[@]}"
    """
FISH = "source $argv[1]/share/fish/vendor_completions.d/lather.fish; complete -C $argv[2] | cut -f1"
# zsh completes only in its line editor, so one runs on a terminal of its own, and prints the line after a tab.
ZSH = """
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell "fpath=($1/share/zsh/vendor-completions \\$fpath); autoload compinit; compinit -uD" \\
        "; show() { print -r -- \\"<<\\${\\${(z)BUFFER}[-1]}>>\\"; exit }; zle -N show; bindkey '^X' show; echo RE''ADY"
    zpty -r shell said '*READY*'
    zpty -w -n shell "$2"$'\\t\\C-x'
    zpty -r shell said '*<<*>>*'
    print -r -- ${${said##*<<}%%>>*}
    """
SHELLS = {"bash": ["bash", "-c", BASH, "-"], "fish": ["fish", "-N", "-c", FISH], "zsh": ["zsh", "-fc", ZSH, "-"]}
COMPLETIONS = {
    "lather seq": "sequences",
    "lather jobs sub": "submit",
    "lather jobs submit hello --pri": "--priority",
    "lather serve app --log-format j": "json",
    "lather nodes dr": "drain",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_options_and_values(prefix, shell, tmp_path):
    for line, word in COMPLETIONS.items():
        assert run(*SHELLS[shell], prefix, line, cwd=tmp_path, timeout=PATIENCE).strip().rstrip("=") == word, line


def test_only_a_build_can_be_packaged(tmp_path):
    result = subprocess.run([ROOT / "scripts/package", tmp_path], capture_output=True, text=True)
    assert result.returncode == 2 and "run scripts/build" in result.stderr
