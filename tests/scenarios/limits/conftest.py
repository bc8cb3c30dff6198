"""Every lather that a test here starts has a cap on its memory and on its processor time, and dies past either."""

import os

import pytest

import harness

MEMORY_MIB = 1024
PROCESSOR_SECONDS = 20
SANITIZED_TIMES = 4  # what the sanitizers cost, of either


@pytest.fixture(scope="module", autouse=True)
def capped():
    with pytest.MonkeyPatch.context() as patch:
        if harness.is_sanitized():
            # AddressSanitizer maps terabytes, so only its own count can cap it.
            options = f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={MEMORY_MIB * SANITIZED_TIMES}"
            patch.setenv("ASAN_OPTIONS", options)
            caps = [f"--cpu={PROCESSOR_SECONDS * SANITIZED_TIMES}:"]
        else:
            caps = [f"--cpu={PROCESSOR_SECONDS}:", f"--data={MEMORY_MIB << 20}:"]
        patch.setattr(harness, "LAUNCHER", ["prlimit", *caps])
        yield
