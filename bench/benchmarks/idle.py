"""What a server costs before it does any work."""

from dataclasses import dataclass
from pathlib import Path

from harness import servers, soap
from harness.callers import call, get
from harness.disk import data_folder
from harness.goals import under
from harness.rounds import Figure, in_turn
from harness.servers import Server
from harness.settings import ROOT, Settings
from harness.tables import print_note, print_table, spread

GOAL_MEGABYTES = 20
GOAL_MILLISECONDS = 100

PORTFOLIO = ROOT / "examples" / "portfolio"
ECHO = soap.echo("echo")


@dataclass(frozen=True)
class Start:
    megabytes: float
    milliseconds: float


def run(settings: Settings) -> None:
    """The memory and start-up time of an idle server on examples/portfolio."""
    with data_folder() as existing:
        _start_lather(settings, existing)
        sides = in_turn(settings, lambda: _start_fresh(settings), lambda: _start_lather(settings, existing),
                        _start_gsoap)

    print_table(
        ["", "lather, fresh data folder", "lather, existing one", "stock gSOAP", "against gSOAP", "goal", "result"],
        _row("VmRSS, MB", GOAL_MEGABYTES, *(Figure(start.megabytes for start in side) for side in sides)),
        _row("exec to ready line, ms", GOAL_MILLISECONDS,
             *(Figure(start.milliseconds for start in side) for side in sides)))
    print_note("VmRSS is the server process's own, after one `/health` (for gSOAP, one echo). The existing folder is"
               " what a start and a clean stop leave, and the page cache is warm. The ratio and the result are those"
               " of lather's worse case.")


def _row(label: str, goal: int, fresh: Figure, existing: Figure, gsoap: Figure) -> list[str]:
    worse = max(fresh, existing, key=lambda figure: figure.median)
    return [label, spread(fresh, 1), spread(existing, 1), spread(gsoap, 1), spread(worse / gsoap, 1),
            *under(goal, worse, f"idle server: {label}")]


def _start_fresh(settings: Settings) -> Start:
    with data_folder() as data:
        return _start_lather(settings, data)


def _start_lather(settings: Settings, data: Path) -> Start:
    with servers.lather(settings, PORTFOLIO, data) as server:
        get(server, "/health")
        return _measure(server)


def _start_gsoap() -> Start:
    with servers.peer("gsoap") as server:
        ECHO.check(call(server, ECHO.request))
        return _measure(server)


def _measure(server: Server) -> Start:
    return Start(server.resident_bytes() / 1e6, server.start_seconds * 1e3)
