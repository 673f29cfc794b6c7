#!/usr/bin/env bash
# Install the wheel beside this script into ~/flywill-env, with any packages that are named.
# Every node gets the same versions, however late it starts, or it might round differently.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
uv=$HOME/flywill-uv/bin/uv

[ -x "$uv" ] || python3 -m pip install --quiet --target "$HOME/flywill-uv" uv
"$uv" venv --quiet --allow-existing --python "${FLYWILL_PYTHON:-3.12.11}" "$HOME/flywill-env"
"$uv" pip install --quiet --compile-bytecode --python "$HOME/flywill-env" \
  --constraints "$here/versions.txt" --reinstall-package flywill "$here"/flywill-*.whl "$@"

# Ray's launcher runs every later command in a shell that has read this file.
activate="source $HOME/flywill-env/bin/activate"
grep -qxsF "$activate" "$HOME/.bashrc" || echo "$activate" >>"$HOME/.bashrc"
