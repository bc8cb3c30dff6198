"""Reads the program's commands and options from its own help."""

import re
import subprocess
from dataclasses import dataclass, field

ROW = re.compile(r"  ([a-z]+) +\S.*")
OPTION = re.compile(r"  --(?P<name>[a-z0-9-]+)(?P<value>\[=\S+\]| \S+)? +(?P<help>\S.*)")


@dataclass
class Option:
    name: str  # with its dashes
    value: str  # as the help shows it; empty for a flag
    help: str

    @property
    def takes_next_word(self) -> bool:
        return bool(self.value) and not self.value.startswith("[=")

    @property
    def choices(self) -> list[str]:
        return [each for each in self.value.split("|") if re.fullmatch(r"[a-z0-9.-]+", each)]

    @property
    def takes_folder(self) -> bool:
        return bool(re.match(r"(DIR|FOLDER|APP)\b", self.value))

    @property
    def takes_file(self) -> bool:
        return self.value.startswith("FILE")


@dataclass
class Command:
    path: list[str]  # the words after `lather`
    usage: str
    summary: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    subcommands: list["Command"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join(["lather", *self.path])

    @property
    def keywords(self) -> list[str]:
        """Words that may come first and are no subcommands, as `diff` in `WSDL | diff OLD NEW`."""
        return re.findall(r"(?:^\[?|\| )([a-z]+)(?=[ \]]|$)", self.usage)

    def walk(self) -> list["Command"]:
        return [self, *(each for subcommand in self.subcommands for each in subcommand.walk())]


def output_of(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def read(program: str, *path: str) -> Command:
    usage, *lines = output_of(program, *path, "--help").splitlines()
    command = Command(list(path), usage.removeprefix(" ".join(["usage: lather", *path])).strip())
    for line in lines:
        if option := OPTION.fullmatch(line):
            command.options.append(Option("--" + option["name"], (option["value"] or "").strip(), option["help"]))
        elif row := ROW.fullmatch(line):
            command.subcommands.append(read(program, *path, row[1]))
        elif line.startswith(" "):
            raise SystemExit(f"`{command.name} --help` has a line that is neither a command nor an option: {line}")
        elif line and not command.subcommands:
            command.summary.append(line)
    return command
