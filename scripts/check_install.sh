#!/usr/bin/env bash
# Installs eigenlens outside the checkout as users would, then tests its lowest dependencies.
# PYTHONS names the interpreters, oldest first.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
read -ra pythons <<<"${PYTHONS:-3.11 3.13}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

uv build --quiet --wheel --out-dir dist "$project"
printf 'a,b,c,label\n' >table.csv
for i in $(seq 40); do echo "$i,$((i * i % 17)),$((i * 7 % 11)),$((i % 2))"; done >>table.csv

for python in "${pythons[@]}"; do
  for source in dist/*.whl "git+file://$project"; do
    echo "== Python $python, from $source"
    uv venv --quiet --clear --python "$python" env
    uv pip install --quiet --python env "$source"
    env/bin/eigenlens demo -o demo | tail -1
    env/bin/eigenlens analyze table.csv -o out --figures png | tail -1
    { env/bin/eigenlens fit table.csv -o model --workers 2 2>&1 || true; } | grep -F 'pip install ".[dask]"'
  done
done

echo "== The lowest declared versions"
uv venv --quiet --clear --python "${pythons[0]}" env
cd "$project"
uv pip install --quiet --python "$work/env" --resolution lowest-direct --compile-bytecode \
  --requirements pyproject.toml --all-extras --group dev --editable .
NUMBA_CACHE_DIR="$work/cache" "$work/env/bin/pytest" -q -p no:cacheprovider \
  --deselect tests/test_docs.py::test_the_command_reference_is_current "$@" # Typer restyles --help
