"""`lather keys`, judged by the openssl command."""

import os
import subprocess

import pytest

import keys
from harness import lather


def openssl(*arguments):
    result = subprocess.run(["openssl", *map(str, arguments)], capture_output=True, text=True, cwd=keys.folder())
    return result.stdout + result.stderr


@pytest.mark.parametrize("name", ["server", "ecdsa"])
def test_a_server_certificate_passes_strict_verification(name):
    strictly = ["verify", "-x509_strict", "-CAfile", "ca.pem", "-purpose", "sslserver"]
    assert ": OK" in openssl(*strictly, "-verify_ip", "127.0.0.1", "-verify_hostname", "localhost", f"{name}.pem")


def test_other_certificates_are_what_they_are_called():
    verify = ["verify", "-x509_strict", "-CAfile", "ca.pem"]
    assert ": OK" in openssl(*verify, "-purpose", "sslclient", "client.pem")
    assert "unsuitable certificate purpose" in openssl(*verify, "-purpose", "sslserver", "client.pem")
    assert "has expired" in openssl(*verify, "expired.pem")
    assert "unable to get local issuer" in openssl(*verify, "untrusted.pem")
    assert "prime256v1" in openssl("x509", "-text", "-in", "ecdsa.pem")
    bundle = openssl("pkcs12", "-in", "alice.p12", "-passin", f"pass:{keys.PASSWORD}", "-nodes")
    assert "CN = alice" in bundle and "PRIVATE KEY" in bundle


def test_only_the_owner_reads_keys(tmp_path):
    environment = {**os.environ, "LATHER_KEY_PASSWORD": "x"}
    assert lather("keys", tmp_path, "--type", "ecdsa", "--pkcs12", env=environment, umask=0o022).returncode == 0
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    secret = ["ca.key", "server.key", "client.key", "server.p12", "client.p12"]
    assert modes == {**dict.fromkeys(secret, 0o600), **dict.fromkeys(["ca.pem", "server.pem", "client.pem"], 0o644)}


@pytest.mark.parametrize(
    "arguments, status, complaint",
    [
        (["new", "kept"], 1, "kept.pem exists already; nothing was written"),
        (["new", "new"], 1, "asked for twice"),
        (["ca"], 1, "asked for twice"),
        (["../new"], 2, "cannot name a file"),
        (["x" * 65], 1, "string too long"),
        (["--days", "0"], 2, "--days takes"),
        (["--type", "dsa"], 2, "--type takes"),
        (["--pkcs12"], 2, "LATHER_KEY_PASSWORD"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, arguments, status, complaint):
    (tmp_path / "kept.pem").write_text("mine")
    result = lather("keys", tmp_path, "--type", "ecdsa", *arguments)
    assert result.returncode == status and complaint in result.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.pem", "mine")]
