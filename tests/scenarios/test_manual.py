"""The manual's examples.

A fenced block whose first line is a comment with a path is a file of its page's app. A `console` block has commands,
each after `$ `, and their output, in which `...` stands for anything. They run in the app's folder, in order.
"""

import os
import re
import subprocess

import pytest

from harness import IS_ON_POSTGRESQL, LATHER, ROOT, Server, assert_sanitizers_silent, lather, write_files
from manual import BLOCK, LIMITS_HEAD, PAGES, limits, name_of, prose, section, tables
from remote_peers import refusing_port
from shells import environment

PATH = re.compile(r"(?:#|//|--|/\*|<!--) ([\w./-]+\.\w+)(?: \*/| -->)?\n")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ADDRESS = "127.0.0.1:8080"
PEER_PORT = "8025"  # in a page's files and commands, for a server that the page starts itself


def run(command, expected, server):
    address = f"127.0.0.1:{server.port}"
    result = subprocess.run(
        ["bash", "-c", command.replace(ADDRESS, address)],
        cwd=server.app,
        env=environment(server.app, PATH=f"{LATHER.parent}:{os.environ['PATH']}", LATHER_URL=server.url),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
    )
    assert_sanitizers_silent(result.stdout)
    output = result.stdout.replace(address, ADDRESS).strip()
    pattern = ".*".join(map(re.escape, expected.strip().split("...")))
    assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}\n{server.log}"


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in page.read_text()], ids=name_of)
def test_the_examples_of_a_page(page, tmp_path):
    if IS_ON_POSTGRESQL and re.search(r"^\$ lather (backup|verify)", page.read_text(), re.MULTILINE):
        pytest.skip("is about SQLite itself")
    server, files = Server(tmp_path), {"lather.yaml": "name: example\n"}
    with refusing_port() as port:
        peer_port = str(port)
    try:
        for language, text in BLOCK.findall(page.read_text()):
            if path := PATH.match(text):
                files[path[1]] = text[path.end():].replace(PEER_PORT, peer_port).encode()
            if language != "console":
                continue
            if files:
                write_files(tmp_path, files)
                files = {}
                server.restart() if server.process else server.start()
            for command, expected in COMMAND.findall(text):
                run(command.replace(PEER_PORT, peer_port), expected, server)
    finally:
        if server.process:
            server.close()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{name_of(page)}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[^)#]*)\)", section(ROOT / "README.md", "Manual"))
    assert set(listed) == set(map(name_of, PAGES)) - {"README.md"}


def in_reference(heading):
    [[_, *rows]] = tables(section(ROOT / "docs/reference.md", heading))
    return {name for row in rows for name in re.findall(r"`([^`]+)`", row[0])}


def test_help_before_a_command_is_that_commands_help():
    assert lather("help", "jobs", "list").stdout == lather("jobs", "list", "--help").stdout != lather("help").stdout


def test_the_reference_has_every_command():
    usage = subprocess.run([LATHER, "--help"], capture_output=True, text=True, check=True).stdout
    assert in_reference("Commands") == set(re.findall(r"^  (\w+) ", usage, re.MULTILINE))


def test_the_reference_has_every_key_of_an_app():
    headers = "".join(path.read_text() for path in (ROOT / "container").glob("*.[ch]"))
    lists = re.findall(r"#define (?:APP|LT_SETTINGS)_KEYS((?:.*\\\n)*.*)", headers)
    assert in_reference("lather.yaml") == set(re.findall(r"\b[a-z_]+\b", " ".join(lists)))


def test_the_examples_of_extending_compile():
    sources = [text for language, text in BLOCK.findall((ROOT / "docs/extending.md").read_text()) if language == "c"]
    libraries = subprocess.check_output(["pkg-config", "--cflags", "libxml-2.0"], text=True).split()
    assert len(sources) == 2
    for source in sources:
        subprocess.run(["cc", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Wmissing-prototypes", "-Werror",
                        "-fsyntax-only", "-I", ROOT, *libraries, "-xc", "-"], input=source, text=True, check=True)


def test_limits_stand_in_tables_of_one_form_under_names_of_their_own():
    for page in PAGES:
        stated = tables(section(page, "Limits"))
        assert stated == [table for table in tables(prose(page)) if table[0] == LIMITS_HEAD], name_of(page)
        assert bool(stated) == ("\n## Limits\n" in prose(page)), name_of(page)
    names = [limit.name for limit in limits() if limit.at_most and limit.past_it]
    assert len(set(names)) == len(limits()) > 100


def test_each_key_of_limits_is_stated():
    keys = re.findall(r"int64_t (\w+);", (ROOT / "base/limits.h").read_text())
    assert keys and not set(keys) - {limit.name for limit in limits() if limit.page == "docs/limits.md"}


def test_the_demo_prints_the_total_and_where_the_chart_is():
    result = subprocess.run([ROOT / "scripts/demo"], capture_output=True, text=True)
    found = re.fullmatch(r"total: \d+\.\d\d USD\nchart: (.*)\n", result.stdout)
    assert result.returncode == 0 and found, result.stderr
    assert "<svg" in open(found[1]).read()
