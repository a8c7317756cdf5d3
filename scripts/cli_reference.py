"""Writes docs/cli.md from the commands' own --help."""

import re
from pathlib import Path

from typer.testing import CliRunner

from eigenlens.cli.commands import app

PAGE = Path(__file__).parents[1] / "docs" / "cli.md"
INTRODUCTION = """# Commands

Generated from `--help` by `scripts/cli_reference.py`.

Results go to standard output, and progress to standard error. Bad input exits with 1, bad usage
with 2 and Ctrl-C with 130, and none of them changes an earlier output.

With `--json`, the summary goes to standard error and standard output is one object:

| Keys | Given |
|---|---|
| `n_rows`, `n_features`, `features`, `label`, `n_components`, `explained_variance`, \
`explained_variance_ratio`, `solver`, `scaled`, `steps`, `encoded`, `notes` | Always |
| `reason`, `rules` | Where k was chosen |
| `sweep`: `ks`, `mean`, `std`, `best_k`, `chosen_k`, `classifier`, `settings`, `metric`, `rmse`, \
`baseline`, `beats_baseline`, `confusion`, `n_rows`, `sampled_from` | Where a sweep ran |
| `test`: `metric`, `score`, `n_rows` | Where the test file has the label |

`analyze` writes:

| File | Holds |
|---|---|
| `report.html` | [The report](report.md) |
| `model.safetensors` | The [model](model-file.md) of the components kept |
| `scores.csv`, `loadings.csv` | Those components, and always the two of the map |
| `variance.csv` | Every component computed |
| `diagnostics.csv` | For each row, [how unusual it is](screening.md), and its held-out prediction |
| `predictor.safetensors` | After a sweep: the model with its [learner](predicting.md) |
| `submission.csv` | With `--test`: the test file's ids or row numbers, and the label. \
`ImageId,Label` for Kaggle's digits |
"""
# Each shared group's first option, and the page that explains it.
GROUPS = {
    "Preparing": ("--scale", "tables.md"),
    "Validation": ("--classifier", "choosing-k.md"),
    "Table": ("--label COL", "files.md"),
}


def reference():
    sections, shared = [INTRODUCTION], {}
    titles = {first: title for title, (first, _) in GROUPS.items()}
    for command in app.registered_commands:
        name = command.callback.__name__
        result = CliRunner().invoke(
            app, [name, "--help"], prog_name="eigenlens", terminal_width=100
        )
        own, *rest = re.split(f"^  ({'|'.join(titles)})(?= )", result.output, flags=re.MULTILINE)
        groups = {titles[a]: f"  {a}{b}" for a, b in zip(rest[::2], rest[1::2], strict=True)}
        shared = groups | shared
        more = f"  ... and the options below: {', '.join(groups).lower()}\n" if groups else ""
        sections.append(f"## {name}\n\n```text\n{own}{more}```\n")
    for title, (_, page) in GROUPS.items():
        sections.append(
            f"## {title} options\n\nSee [{page}]({page}).\n\n```text\n{shared[title]}```\n"
        )
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
