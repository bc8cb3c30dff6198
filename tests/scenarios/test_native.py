"""Components of kind native, compiled against include/lather/ alone."""

import subprocess

import pytest

from component_apps import component, error, outputs, settings, task
from harness import ROOT

SOURCE = """
#include <lather/component.h>
#include <unistd.h>

LATHER_COMPONENT;

LATHER_FUNCTION(invert, call)
{
    lather_arena *arena = lather_arena_new();
    const lather_value *inputs = lather_call_inputs(call);
    lather_value *names = lather_new_list(arena);
    for (size_t i = 0; i < lather_value_count(inputs); i++)
        lather_list_add(arena, names, lather_new_string(arena, lather_value_name_at(inputs, i)));
    lather_call_output(call, "names", names);
    lather_call_output(call, "number", lather_new_long(arena, -lather_value_long(lather_value_get(inputs, "number"))));
    lather_call_output(call, "exact", lather_value_get(inputs, "exact"));
    lather_call_output(call, "unit", lather_new_string(arena, lather_call_setting(call, "unit")));
    lather_call_output(call, "keyed", lather_new_boolean(arena, *lather_call_key(call)));
    lather_arena_free(arena);
}

LATHER_FUNCTION(refuse, call)
{
    lather_call_fail(call, "Closed", "come back later", lather_json_read(lather_call_arena(call), "[9]", 3));
    lather_call_fail(call, "Second", NULL, NULL);
}

LATHER_FUNCTION(garble, call)
{
    lather_call_output(call, "text", lather_new_string(lather_call_arena(call), "\\xff"));
}

LATHER_FUNCTION(linger, call)
{
    while (!lather_call_is_cancelled(call))
        usleep(1000);
    lather_call_fail(call, NULL, NULL, NULL);
}
"""


def compile_library(folder, name, source):
    command = ["cc", "-shared", "-fPIC", "-fvisibility=hidden", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    command += ["-I", ROOT / "include", "-x", "c", "-", "-o", folder / name]
    subprocess.run(command, input=source, text=True, check=True)
    return {name: (folder / name).read_bytes()}


@pytest.fixture(scope="module")
def server(serve_for_module, tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    native = "kind: native\nlibrary: "
    return serve_for_module(
        {
            **settings("limits: {output: 1MiB}"),
            **compile_library(folder, "good.so", SOURCE),
            **compile_library(folder, "plain.so", "int number;"),
            **compile_library(folder, "future.so", '__attribute__((visibility("default"))) '
                                                   "const int lather_component_version = 99;"),
            **component("invert", native + "good.so\nsettings: {unit: kg}", "number: long, exact: decimal"),
            **component("hasty", native + "good.so\nfunction: linger\ntimeout: 50ms"),
            "components/desk.yaml": native + "good.so\nmethods: {refuse: {}, garble: {}, abort: {}}",
            **task("desk.refuse"),
            **task("desk.garble"),
            **task("desk.abort"),
            **component("plain", native + "plain.so"),
            **component("future", native + "future.so"),
            **component("absent", native + "absent.so"),
        }
    )


def test_a_function_reads_inputs_and_settings_and_its_outputs_are_copied(server):
    found = outputs(server, "invert", number=2**63 - 1, exact="0.100")
    assert found == {"names": ["number", "exact"], "number": 1 - 2**63, "exact": "0.100", "unit": "kg", "keyed": True}


def test_the_first_failure_is_the_fault(server):
    failure = error(server, "desk.refuse")
    assert (failure["code"], failure["detail"], failure["outcome"]) == ("Closed", [9], "rejected")


def test_bad_text_fails_the_call_by_name(server):
    failure = error(server, "desk.garble")
    assert 'the output "text" no valid value' in failure["reason"] and failure["outcome"] == "unknown"


def test_a_function_learns_that_its_time_is_up(server):
    assert error(server, "hasty")["code"] == "Timeout"


@pytest.mark.parametrize(
    "label, words",
    [
        ("desk.abort", "has no LATHER_FUNCTION(abort, call)"),
        ("plain", "lacks the line LATHER_COMPONENT"),
        ("future", "built for version 99"),
        ("absent", "cannot load absent.so"),
    ],
)
def test_what_cannot_be_loaded_was_not_sent(server, label, words):
    failure = error(server, label)
    assert words in failure["reason"] and failure["outcome"] == "not_sent"
