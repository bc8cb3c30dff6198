"""What must work wherever lather has been installed."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from harness import LATHER, PATIENCE, ROOT, is_sanitized, write_files

ORDER_SOURCE = ROOT / "examples/c-client/order.c"
ORDER_TASK = """
    inputs: {item: string, quantity: long}
    outputs: {confirmation: string}
    result:
      confirmation: ${quantity} x ${item}
    """


def skip_if_sanitized():
    if is_sanitized():
        pytest.skip("only the optimised build is installed")


def run(*command, **options):
    """The output of a command that must succeed."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}{result.stderr[-4000:]}"
    return result.stdout


def make_package(folder):
    skip_if_sanitized()
    quickly = {**os.environ, "DPKG_DEB_COMPRESSOR_LEVEL": "0"}
    return folder / run(ROOT / "scripts/package", LATHER.parent, folder, env=quickly).strip()


@contextmanager
def first_app(program, folder, seen_as=None):
    """Makes, serves and calls an app with `program`, a list of words, and gives its URL. It also takes orders."""
    run(*program, "init", seen_as or folder, cwd="/")
    write_files(folder, {"tasks/placeOrder.yaml": ORDER_TASK})
    serve = [*program, "serve", seen_as or folder, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, cwd="/") as server:
        try:
            url = server.stdout.readline().removeprefix("listening on ").strip()
            reply = run(*program, "call", f"{url}/tasks?wsdl", "hello", "name=Ada", cwd="/")
            assert json.loads(reply) == {"greeting": "Hello, Ada!"}
            yield url
        finally:
            server.kill()


def assert_orders(program, url):
    assert run(*program, url, "soap", "3", timeout=PATIENCE) == "3 x soap\n"


def build_with_pkg_config(prefix, folder):
    library = next(prefix.rglob("liblather.so")).parent
    env = {**os.environ, "PKG_CONFIG_PATH": library / "pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "lather", env=env)
    run("cc", ORDER_SOURCE, *flags.split(), f"-Wl,-rpath,{library}", "-o", folder / "order")
    return folder / "order"


def build_with_cmake(finding, folder, *options):
    """`finding` is the lines that get lather. The project has names of its own that lather must leave to it."""
    write_files(folder, {"CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.20)
        project(shop C)
        add_library(core INTERFACE)
        add_library(settings INTERFACE)
        {finding}
        if(CMAKE_BUILD_TYPE OR NOT TARGET lather::program OR NOT COMMAND lather_add_gsoap_service)
            message(FATAL_ERROR "lather has chosen the build type, or lacks a part")
        endif()
        add_executable(order {ORDER_SOURCE})
        target_link_libraries(order PRIVATE lather::lather)
        """})
    run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *options)
    run("cmake", "--build", folder / "build", "--target", "order", "--parallel", str(os.cpu_count()))
    return folder / "build/order"


def assert_exports_only_its_own(library):
    symbols = [line.split() for line in run("nm", "--dynamic", "--defined-only", library).splitlines()]
    names = [name.split("@")[0] for _, kind, name in symbols if kind != "A"]
    assert "lather_call" in names and [name for name in names if not name.startswith("lather_")] == []
