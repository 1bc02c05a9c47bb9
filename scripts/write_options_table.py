"""Writes the tables of options in docs/command-line.md from their declarations."""

from pathlib import Path

from trueup.cli.arguments import default_of, flag_of
from trueup.settings.option_types import ALL_COMMANDS, Group, OneOf, Option, SomeOf, Switch
from trueup.settings.options import options_in

PAGE = Path(__file__).resolve().parent.parent / "docs" / "command-line.md"
START = "<!-- scripts/write_options_table.py writes from here -->"
END = "<!-- to here -->"


def with_current_tables(page: str) -> str:
    before, rest = page.split(START)
    tables = "\n\n".join(_table(group) for group in Group)
    return f"{before}{START}\n\n{tables}\n\n{END}{rest.split(END)[1]}"


def _table(group: Group) -> str:
    place = f"under `[{group.table}]`" if group.table else "at the top"
    lines = [f"### {group.title}", "", f"| Flag | Key, {place} | In Blender | Default | Means |", "|---" * 5 + "|"]
    for name, option in options_in(group).items():
        label = option.label if option.has_property else ""
        cells = [_flag(name, option), f"`{name}`", label, _default(option), _means(option)]
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


def _flag(name: str, option: Option) -> str:
    if isinstance(option.type, Switch):
        return f"`{flag_of(name)}`"
    # The choices are listed in the last column, and would make this one too wide.
    placeholder = "CHOICE" if isinstance(option.type, OneOf) else option.type.placeholder
    return f"`{flag_of(name)} {placeholder}`"


def _default(option: Option) -> str:
    if isinstance(option.type.default, bool):
        return "on" if option.type.default else "off"
    default = default_of(option)
    return f"`{default}`" if default else ""


def _means(option: Option) -> str:
    text = f"{option.help}."
    if option.commands != ALL_COMMANDS:
        text += f" For {', '.join(f'`{command}`' for command in option.commands)}."
    if isinstance(option.type, OneOf):
        choices = tuple(option.type.choices.values())
    elif isinstance(option.type, SomeOf):
        choices = option.type.choices
    else:
        return text
    if not any(choice.help for choice in choices):
        return f"{text} One of {', '.join(f'`{choice.value}`' for choice in choices)}."
    return text + "".join(f"<br>`{choice.value}`: {choice.help}." for choice in choices)


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
