#!/usr/bin/env bash
# Lints the report's JavaScript and checks its format. With --write, fixes what it can. Needs npm.
set -euo pipefail
cd "$(dirname "$0")/.."
npx --yes @biomejs/biome@2.6.12 check --error-on-warnings "$@"
