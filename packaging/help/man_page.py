"""lather(1): the commands, set into lather.1.in."""

import re
from pathlib import Path

from commands import Command


def escaped(text: str) -> str:
    for plain, escape in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ('"', r"\(dq"):
        text = text.replace(plain, escape)
    text = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text)
    return r"\&" + text if text.startswith(".") else text


def section(command: Command) -> list[str]:
    lines = [f".SS {escaped(command.name)}", rf"\fB{escaped(command.name)}\fR {escaped(command.usage)}", ".PP"]
    lines += map(escaped, command.summary)
    for option in command.options:
        value = (" " if option.takes_next_word else "") + escaped(option.value)
        lines += [".TP", rf"\fB{escaped(option.name)}\fR{value}", escaped(option.help)]
    return lines


def text_of(root: Command, version: str, date: str) -> str:
    commands = "\n".join(line for command in root.walk()[1:] for line in section(command))
    frame = Path(__file__).with_name("lather.1.in").read_text()
    return frame.replace("@version@", version).replace("@date@", date).replace("@commands@", commands)
