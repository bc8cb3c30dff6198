"""The benchmarks, in the order they run. Each is a module and a row here; its `run` has a one-line docstring."""

from benchmarks import (attachments, connections, console, contexts, contracts, durable, echo, events, flows, idle,
                        latency, matching, network, nodes, parked, parsers, proxy, records, reliable, security,
                        sleepers, steps, streams, subscriptions, tcp, workflows)
from harness.command import Benchmark

BENCHMARKS: dict[str, Benchmark] = {
    "parsers": parsers.run,
    "echo": echo.run,
    "records": records.run,
    "connections": connections.run,
    "tcp": tcp.run,
    "proxy": proxy.run,
    "durable": durable.run,
    "reliable": reliable.run,
    "security": security.run,
    "attachments": attachments.run,
    "wsdl": contracts.run_loading,
    "large": contracts.run_large,
    "parked": parked.run,
    "matching": matching.run,
    "contexts": contexts.run,
    "console": console.run,
    "workflows": workflows.run,
    "nodes": nodes.run,
    "sleepers": sleepers.run,
    "steps": steps.run,
    "events": events.run,
    "streams": streams.run,
    "flows": flows.run,
    "network": network.run,
    "subscriptions": subscriptions.run,
    "latency": latency.run,
    "idle": idle.run,
}
