"""Two hosts on one machine: network namespaces joined by a link that loses a share of its IP packets each way.

They are in a user namespace of their own, so they need no root, have no way out, and end with the test's process."""

import json
import subprocess

INTERFACE = "wire"
LOSS = """
table inet weather {
    counter lost {}
    counter seen {}
    chain loss { type filter hook prerouting priority -500; }
}
flush chain inet weather loss
add rule inet weather loss iifname != "%(interface)s" accept
add rule inet weather loss icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept
add rule inet weather loss meta l4proto != %(protocols)s accept
add rule inet weather loss counter name seen
add rule inet weather loss numgen random mod 100 < %(percent)d counter name lost drop
"""


class Host:
    """`prefix` goes before a command that is to run on it. That command keeps the process's id, so it can be killed."""

    def __init__(self, number, *unshare):
        self.ipv4, self.ipv6 = f"192.0.2.{number}", f"2001:db8::{number}"
        self.holder = subprocess.Popen(
            [*unshare, "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.holder.stdout.readline(), "cannot make a network namespace"
        self.prefix = ["nsenter", f"--target={self.holder.pid}", "--user", "--net", "--preserve-credentials"]

    def run(self, *command, **options):
        result = subprocess.run([*self.prefix, *map(str, command)], capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def plug_in(self):
        # With segmentation offload, one packet would stand for dozens.
        commands = f"""
            link set lo up
            link set {INTERFACE} gso_max_segs 1 up
            address add {self.ipv4}/24 dev {INTERFACE}
            address add {self.ipv6}/64 dev {INTERFACE} nodad
        """
        self.run("ip", "-batch", "-", input=commands)

    def packets(self):
        """How many have come to it since the loss was first set, and how many of those were lost."""
        items = json.loads(self.run("nft", "--json", "list", "counters"))["nftables"]
        counts = {item["counter"]["name"]: item["counter"]["packets"] for item in items if "counter" in item}
        return counts["seen"], counts["lost"]

    def close(self):
        self.holder.communicate()


class Link:
    def __init__(self, loss=0):
        self.near = Host(1, "unshare", "--user", "--map-root-user")
        self.far = Host(2, *self.near.prefix, "unshare")
        self.near.run("ip", "link", "add", INTERFACE, "type", "veth", "peer", INTERFACE, "netns", self.far.holder.pid)
        self.near.plug_in()
        self.far.plug_in()
        if loss:
            self.lose(loss)

    def lose(self, percent, protocols="0-255"):
        """Packets are dropped as they arrive, so their sender learns nothing."""
        for host in self.near, self.far:
            rules = LOSS % {"interface": INTERFACE, "percent": percent, "protocols": protocols}
            host.run("nft", "--file", "-", input=rules)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.far.close()
        self.near.close()
