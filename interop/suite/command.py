"""The command line, and the server that it starts."""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from suite.attachments import ATTACHMENT_PEERS, run_attachments
from suite.corpus import GROUPS, run_corpus
from suite.peers import BUILD, PEERS, Report, Result, run_peer
from suite.policies import run_policies
from suite.reliable import RELIABLE_PEERS, run_reliable, versions_of
from suite.reports import count, is_in_manual, table, write_junit
from suite.running import own_server
from suite.security import SECURITY_PEERS, run_security
from suite.servers import SERVER_PEERS, run_server
from suite.standards import STANDARDS
from suite.streams import WAYS, run_streams
from suite.subscribers import LIVE_PEERS, STANDARD_PEERS, run_live, run_standard
from suite.w3c import run_w3c

SUITES = {"calls": PEERS, "events": list(LIVE_PEERS), "security": SECURITY_PEERS, "reliable": RELIABLE_PEERS,
          "attachments": ATTACHMENT_PEERS, "servers": SERVER_PEERS, "contracts": ["zeep"], "w3c": ["w3c"],
          "streams": ["python"]}
WITH_OWN_SERVERS = ["w3c", "security", "reliable", "attachments", "servers", "contracts", "streams"]
ALL_PEERS = list(dict.fromkeys(peer for peers in SUITES.values() for peer in peers))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Calls lather with other people's SOAP stacks.")
    parser.add_argument("peers", nargs="*", metavar="PEER", help=f"of {', '.join(ALL_PEERS)}; by default all")
    parser.add_argument("--only", choices=list(SUITES), help="leave out the other suites")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    server = parser.add_mutually_exclusive_group()
    server.add_argument("--url", help="the root of a running server that serves interop/app")
    server.add_argument("--lather", type=Path, default=BUILD / "lather", metavar="PATH", help="the binary to start")
    arguments = parser.parse_intermixed_args()
    for peer in arguments.peers:
        if peer not in ALL_PEERS:
            parser.error(f"there is no peer {peer}; the peers are {', '.join(ALL_PEERS)}")
    if arguments.only and arguments.peers and not set(arguments.peers) & set(SUITES[arguments.only]):
        parser.error(f"the peers for {arguments.only} are {', '.join(SUITES[arguments.only])}")
    if arguments.url and (arguments.only in WITH_OWN_SERVERS or set(arguments.peers) - set(PEERS)):
        parser.error("that suite starts servers of its own; give --lather in place of --url")
    if arguments.url and not arguments.url.startswith(("http://", "https://")):
        parser.error("--url must be like http://127.0.0.1:8080")
    if not arguments.url and not (arguments.lather.is_file() and os.access(arguments.lather, os.X_OK)):
        parser.error(f"{arguments.lather} is not a program; run scripts/build, or give --lather or --url")
    return arguments


def plan(arguments: argparse.Namespace, url: str) -> list[tuple[list[str], list[Callable[[], list[Report]]]]]:
    """The titles of some tables, and runs that each make a column of every one of them."""
    def peers_of(suite: str) -> list[str]:
        is_wanted = arguments.only in (None, suite) and not (arguments.url and suite in WITH_OWN_SERVERS)
        return [peer for peer in SUITES[suite] if is_wanted and peer in (arguments.peers or ALL_PEERS)]

    def single(run: Callable[..., Report], *given: object) -> Callable[[], list[Report]]:
        return lambda: [run(*given)]

    subscribers, secured = peers_of("events"), peers_of("security")
    return [
        (["Calls"], [single(run_peer, peer, url) for peer in peers_of("calls")]),
        (["Their servers"], [single(run_server, peer, arguments.lather) for peer in peers_of("servers")]),
        (["Events, through the standards' own WSDLs"], [
            single(run_standard, peer, standard, url)
            for peer in subscribers if peer in STANDARD_PEERS for standard in STANDARDS
        ]),
        (["Events, through /events?wsdl"], [single(run_live, peer, url) for peer in subscribers]),
        (["Security, their client and our server", "Security, our client and their server"],
         [partial(run_security, peer, arguments.lather) for peer in secured]),
        (["Security, the policy in our WSDL"], [single(run_policies, arguments.lather)] if "gsoap" in secured else []),
        (["Reliable messaging, their source and our destination",
          "Reliable messaging, our source and their destination"],
         [partial(run_reliable, peer, version, arguments.lather)
          for peer in peers_of("reliable") for version in versions_of(peer)]),
        (["The W3C's SOAP 1.2 tests"], [single(run_w3c, arguments.lather) for _ in peers_of("w3c")]),
        (["MTOM, their client and our server", "MTOM, our client and their server"],
         [partial(run_attachments, peer, arguments.lather) for peer in peers_of("attachments")]),
        (["Binary streams"], [single(run_streams, way, arguments.lather) for _ in peers_of("streams") for way in WAYS]),
        (["Other people's contracts"],
         [single(run_corpus, group, arguments.lather) for _ in peers_of("contracts") for group in GROUPS]),
    ]


def main() -> int:
    arguments = parse_arguments()
    with nullcontext(arguments.url.rstrip("/")) if arguments.url else own_server(arguments.lather) as url:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            running = [(titles, [pool.submit(run) for run in runs]) for titles, runs in plan(arguments, url)]
    tables = {
        title: [future.result()[index] for future in futures]
        for titles, futures in running if futures for index, title in enumerate(titles)
    }
    reports = []
    for title, group in tables.items():
        skips = [result.message for report in group for result in report.results if result.outcome == "skipped"]
        print(title, skips[0] if skips else table(group), sep="\n\n", end="\n\n")
        reports += group
        if not (arguments.peers or skips or count(group, "failed") or is_in_manual(table(group))):
            outdated = Result(title, title, "failed", "docs/interop.md does not have the table that is printed above")
            reports.append(Report("manual", "manual", results=[outdated]))
    for report in reports:
        for result in report.results:
            if result.outcome == "failed":
                print(f"FAILED {report.peer}, {result.name}: {result.message}")
    if arguments.junit:
        write_junit(reports, arguments.junit)
    print(f"{count(reports, 'passed')} passed, {count(reports, 'failed')} failed")
    return 1 if count(reports, "failed") else 0
