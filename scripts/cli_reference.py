"""Writes docs/cli.md from the commands' own --help."""

from pathlib import Path

from typer.testing import CliRunner

from eigenlens.cli.commands import app

PAGE = Path(__file__).parents[1] / "docs" / "cli.md"
INTRODUCTION = """# Commands

Generated from `--help` by `scripts/cli_reference.py`.

Results go to standard output, and progress to standard error. Bad input exits with 1, bad usage
with 2 and Ctrl-C with 130, and none of them changes an earlier output.

With `--json`, the summary goes to standard error and standard output is one object: `n_rows`,
`n_features`, `features`, `label`, `n_components`, `explained_variance`,
`explained_variance_ratio`, `solver`, `scaled` and `notes`. Where k was chosen it also has `reason`
and `rules`, and where a sweep ran, `sweep` with `ks`, `mean`, `std`, `best_k`, `chosen_k`,
`classifier`, `metric`, `n_rows` and `sampled_from`.

`submission.csv` has `ImageId,Label` for Kaggle's digits. Otherwise it has the test file's id column
or a row number, and the label's name.
"""


def reference():
    sections, shared = [INTRODUCTION], ""
    for command in app.registered_commands:
        name = command.callback.__name__
        result = CliRunner().invoke(
            app, [name, "--help"], prog_name="eigenlens", terminal_width=100
        )
        own, found, rest = result.output.partition("  --label COL")
        shared = found + rest or shared
        more = "  ... and the table options below\n" if found else ""
        sections.append(f"## {name}\n\n```text\n{own}{more}```\n")
    sections.append(f"## Table options\n\nSee [files](files.md).\n\n```text\n{shared}```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
