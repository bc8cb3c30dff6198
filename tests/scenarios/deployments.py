"""Apps to deploy, for the scenarios of deployment."""

import json
import os
import tempfile
from pathlib import Path

from harness import lather, write_files

HEAD = "name: test\nnamespace: urn:test\n"
# It says which version it is of, by a file that it needs. While told to, it waits for `go` in its machine's folder.
PROGRAM = """
    #!/bin/sh
    if [ "$LATHER_IN_HOLD" = true ]; then
        touch "$LATHER_HOME/held"
        until [ -e "$LATHER_HOME/go" ]; do sleep 0.02; done
    fi
    printf '{"edition": "%s", "home": "%s"}' "$(cat data/edition)" "$LATHER_HOME"
"""
COMPONENT = """
kind: exec
run: [./tell.sh]
needs: [data]
inputs: {hold: boolean}
outputs: {edition: string, home: string}
"""
TASK = """
    inputs: {hold: {type: boolean, default: false}}
    outputs: {first: string, second: string, home: string}
    steps:
      - {call: tell, with: {hold: $hold}, as: first}
      - {call: tell, with: {hold: false}, as: second}
    result: {first: $first.edition, second: $second.edition, home: $second.home}
"""


def edition(folder, name, manifest="", settings="", files=None):
    """A new app below `folder`, whose task `ask` answers with `name`."""
    app = Path(tempfile.mkdtemp(dir=folder))
    write_files(app, {"lather.yaml": HEAD + manifest, "tell.sh": PROGRAM, "data/edition": name,
                      "components/tell.yaml": COMPONENT + settings, "tasks/ask.yaml": TASK, **(files or {})})
    (app / "tell.sh").chmod(0o755)
    return app


def command(server, *words, status=0, **env):
    result = lather(*words, "--url", server.url, env={**os.environ, **env})
    assert result.returncode == status, result.stderr + server.log
    return result


def deploy(server, app, **options):
    """The version."""
    return command(server, "deploy", app, **options).stdout.strip()


def listing(server, *words):
    return json.loads(command(server, *words, "--json").stdout)


def served(server):
    outputs = server.run("ask")
    assert outputs["first"] == outputs["second"]
    return outputs["first"]
