"""python -m benchmarks [GROUP ...] [WORD ...]: those groups' cases that hold a word."""

import importlib
import sys

from benchmarks.harness import HEADER, Skip, row

GROUPS = {
    "fitting": "fit_transform and fit",
    "applying": "transform, restore, rules, imputation",
    "preparing": "Steps, encoding and gaps",
    "screening": "Robust fits and screening",
    "sweeps": "Sweeps and predictions",
    "files": "Readers, writers, plots and the report",
    "report": "The report in a browser",
    "commands": "The command line, as whole processes",
    "large": "Larger than memory",
    "gpu": "On a GPU",
}


def main(words):
    wrong = []
    for group, title in GROUPS.items():
        if GROUPS.keys() & set(words) and group not in words:
            continue
        cases = importlib.import_module(f"benchmarks.{group}").cases()
        names = [word for word in words if word not in GROUPS]
        chosen = [c for c in cases if not names or any(word in c[0] for word in names)]
        if chosen:
            print(f"\n### {title}\n\n{HEADER}")
        for name, make in chosen:
            try:
                line, agrees = row(name, make())
            except Skip as reason:
                line, agrees = f"| {name} | | | | | | skipped: {reason} |", True
            print(line, flush=True)
            wrong += [name] * (not agrees)
    if wrong:
        sys.exit(f"Answers past their tolerance: {'; '.join(wrong)}")


if __name__ == "__main__":
    main(sys.argv[1:])
