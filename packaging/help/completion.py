"""Completion for bash, zsh and fish: commands, options and their values, and else the names of files."""

from shlex import quote

from commands import Command, Option

BASH = r"""# Completion for lather(1), written from its help.

# Sets words, options and, if $2 is an option with a value, kind and choices, for the command $1.
_lather_describe() {
    case $1 in
@commands@
    *) return 1 ;;
    esac
}

_lather() {
    local current=$2 previous=$3 command=lather at=1 words options kind choices
    # bash splits --name=value at the sign.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    while ((at < COMP_CWORD)) && _lather_describe "$command ${COMP_WORDS[at]}" ""; do
        command+=" ${COMP_WORDS[at++]}"
    done
    _lather_describe "$command" "$previous"
    if [[ $kind ]]; then
        words=$choices
    elif [[ $current == -* ]]; then
        words=$options
    elif ((at < COMP_CWORD)) || [[ ! $words ]]; then
        words='' kind=file
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ $kind == folder ]] && compopt -o dirnames
    [[ $kind == file || (! $kind && $current != -* && $command == *" "*) ]] && compopt -o default
    return 0
}

complete -F _lather lather
"""

FISH = """# Completion for lather(1), written from its help.

# Whether the command line begins with these words.
function __lather_in
    set -l words (commandline -opc)
    set -e words[1]
    string match -q -- "$argv *" "$words "
end

# Whether it has no others.
function __lather_after
    set -l words (commandline -opc)
    set -e words[1]
    test "$argv" = "$words"
end

"""


def options_of(command: Command) -> list[Option]:
    version = [] if command.path else [Option("--version", "", "print the version")]
    return [*command.options, Option("--help", "", "say how it is used"), *version]


def kind_of(option: Option) -> str:
    return "folder" if option.takes_folder else "file" if option.takes_file else "other"


def bash(root: Command) -> str:
    lines = []
    for command in root.walk():
        words = " ".join([each.path[-1] for each in command.subcommands] + command.keywords)
        options = " ".join(option.name for option in options_of(command))
        lines += [f"    {quote(command.name)})", f"        words={quote(words)} options={quote(options)}"]
        values = [f"        {option.name}) kind={kind_of(option)} choices={quote(' '.join(option.choices))} ;;"
                  for option in command.options if option.takes_next_word]
        lines += ["        case $2 in", *values, "        esac"] if values else []
        lines += ["        ;;"]
    return BASH.replace("@commands@", "\n".join(lines))


def zsh_option(option: Option) -> str:
    name, help = option.name, "".join("\\" + each if each in "\\[]$`" else each for each in option.help)
    if not option.takes_next_word:
        return f"*{name}[{help}]"
    choices = f"({' '.join(option.choices)})" if option.choices else " "
    action = {"folder": "_files -/", "file": "_files", "other": choices}[kind_of(option)]
    label = option.value.replace(":", "\\:")
    return f"*{name}=[{help}]:{label}:{action}"


def zsh(root: Command) -> str:
    lines = ["#compdef lather", "# Completion for lather(1), written from its help."]
    for command in root.walk():
        function = "_".join(["_lather_complete", *command.path])
        specifications = [zsh_option(option) for option in options_of(command)]
        lines += ["", f"{function}() {{"]
        if command.subcommands:
            rows = " ".join(quote(f"{each.path[-1]}:{each.summary[0]}") for each in command.subcommands)
            lines += [
                "    if ((CURRENT > 2)); then",
                "        shift words && ((CURRENT--))",
                f"        (($+functions[{function}_$words[1]])) && {function}_$words[1]",
                "        return",
                "    fi",
                f"    local -a commands=({rows})",
            ]
            specifications += ["1:command:{_describe command commands}"]
        else:
            first = f"1:argument:{{_alternative 'words:word:({' '.join(command.keywords)})' files:file:_files}}"
            specifications += [first] * bool(command.keywords) + ["*:file:_files"]
        lines += [" \\\n        ".join(["    _arguments -S", *map(quote, specifications)]), "}"]
    return "\n".join([*lines, "", '_lather_complete "$@"', ""])


def fish_quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def fish(root: Command) -> str:
    lines = []
    for command in root.walk():
        after, within = (f"complete -c lather -n '{' '.join([test, *command.path])}'"
                         for test in ("__lather_after", "__lather_after" if command.subcommands else "__lather_in"))
        lines += [f"{after} -f -a {each.path[-1]} -d {fish_quote(each.summary[0])}" for each in command.subcommands]
        lines += [f"{after} -a {keyword}" for keyword in command.keywords]
        for option in options_of(command):
            choices = " ".join(option.choices + ["(__fish_complete_directories)"] * option.takes_folder)
            value = "" if not option.takes_next_word else " -r -F" if option.takes_file else f" -x -a '{choices}'"
            lines += [f"{within} -l {option.name[2:]}{value} -d {fish_quote(option.help)}"]
    return FISH + "\n".join(lines) + "\n"
