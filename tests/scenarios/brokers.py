"""Real brokers on loopback, which scripts/setup has unpacked; and a cable that a test can cut or slow."""

import contextlib
import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import keys
from harness import eventually, write_files
from remote_peers import refusing_port

UNPACKED = Path("/opt/lather-test-brokers")
HOST = "127.0.0.1"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(refusing_port()) for _ in range(count)]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def figure(server, name, **labels):
    """A metric's value, or None."""
    lines = server.get("/metrics").body.decode().splitlines()
    wanted = [f"lather_{name}{{", *(f'{label}="{value}"' for label, value in labels.items())]
    return next((float(line.split()[-1]) for line in lines if all(part in line for part in wanted)), None)


class Nats:
    def __init__(self, folder, settings="", jetstream=True):
        self.folder, (self.port,) = folder, free_ports(1)
        self.url = f"nats://{HOST}:{self.port}"
        store = "jetstream {store_dir: data}" if jetstream else ""
        write_files(folder, {"nats.conf": f"listen: {HOST}:{self.port}\n{store}\n{settings}"})

    def start(self):
        log = self.folder / "nats.log"
        with log.open("w") as output:
            self.process = subprocess.Popen([UNPACKED / "usr/sbin/nats-server", "-c", "nats.conf"], cwd=self.folder,
                                            stderr=output)
        eventually(lambda: self.process.poll() is not None or "Server is ready" in log.read_text(), "NATS")
        assert self.process.poll() is None, log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def request(self, subject, body=b""):
        """JetStream's answer."""
        with socket.create_connection((HOST, self.port), 30) as connection, connection.makefile("rb") as lines:
            head = f'CONNECT {{"verbose":false}}\r\nSUB answer 1\r\nPUB {subject} answer {len(body)}\r\n'
            connection.sendall(head.encode() + body + b"\r\n")
            next(line for line in lines if line.startswith(b"MSG "))
            return json.loads(lines.readline())

    def stream(self, name):
        return self.request(f"$JS.API.STREAM.INFO.{name}")["state"]

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


class RabbitMQ:
    """With its plugin for AMQP 1.0, in which /queue/NAME makes a queue."""

    USER, PASSWORD = "tester", "s3cret pass:word"

    def __init__(self, folder):
        self.port, self.tls_port, mapper_port, cluster_port = free_ports(4)
        write_files(folder, {
            "inetrc": '{resolv_conf, ""}.\n{lookup, [file]}.\n',
            "enabled_plugins": "[rabbitmq_amqp1_0].",
            "rabbitmq.conf": f"""
                listeners.tcp.1 = {HOST}:{self.port}
                listeners.ssl.1 = {HOST}:{self.tls_port}
                ssl_options.cacertfile = {keys.path("ca.pem")}
                ssl_options.certfile = {keys.path("server.pem")}
                ssl_options.keyfile = {keys.path("server.key")}
                ssl_options.verify = verify_peer
                ssl_options.fail_if_no_peer_cert = true
                default_user = {self.USER}
                default_pass = {self.PASSWORD}
                amqp1_0.default_user = none
            """,
        })
        erlang = UNPACKED / "usr/lib/erlang"
        programs = next(erlang.glob("erts-*/bin"))
        # Debian's `erl` only sets the first four of these, to where it would have been installed.
        (folder / "erl").symlink_to(programs / "erlexec")
        env = {
            "ROOTDIR": str(erlang), "BINDIR": str(programs), "EMU": "beam", "PROGNAME": "erl",
            "PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(folder), "LANG": "C.UTF-8",
            "ERL_INETRC": str(folder / "inetrc"), "ERL_EPMD_PORT": str(mapper_port), "ERL_EPMD_ADDRESS": HOST,
            "RABBITMQ_ALLOW_INPUT": "1", "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": str(cluster_port),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"), "RABBITMQ_LOGS": "-",
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"), "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS":
                "-noinput +S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
        }
        self.log_path = folder / "rabbitmq.log"
        self.processes = [subprocess.Popen([programs / "epmd"], env=env)]
        try:
            eventually(lambda: is_listening(mapper_port), "Erlang's port mapper")
            with self.log_path.open("w") as log:
                script = next(UNPACKED.glob("usr/lib/rabbitmq/lib/*/sbin/rabbitmq-server"))
                self.processes.append(subprocess.Popen([script], env=env, cwd=folder, stdout=log, stderr=log))
            deadline = time.monotonic() + 180
            while not is_listening(self.tls_port):
                assert self.processes[1].poll() is None and time.monotonic() < deadline, self.log_path.read_text()
                time.sleep(0.1)
        except BaseException:
            self.close()
            raise

    def close(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()


class Cable:
    """Relays TCP to a port, each piece `delay` seconds late. While it `is_deaf`, it loses what its callers send."""

    def __init__(self, port, delay=0):
        self.target, self.delay, self.is_cut, self.is_deaf, self.ends = port, delay, False, False, []
        self.listener = socket.create_server((HOST, 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.socket()
                self.ends += [near, far]
                if self.is_cut or far.connect_ex((HOST, self.target)):
                    near.close()
                    continue
                threading.Thread(target=self.pump, args=(near, far, True), daemon=True).start()
                threading.Thread(target=self.pump, args=(far, near, False), daemon=True).start()

    def pump(self, source, target, is_from_caller):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while piece := source.recv(1 << 16):
                time.sleep(self.delay)
                if not (self.is_deaf and is_from_caller):
                    target.sendall(piece)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.is_cut = True
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.is_cut = self.is_deaf = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        for end in [self.listener, *self.ends]:
            end.close()
