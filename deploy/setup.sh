#!/usr/bin/env bash
# Installs the bundle on a node, into ~/counterplay-venv, with the launcher's Python and Ray.
set -euo pipefail
cd "$(dirname "$0")"
wanted=$(cat python-version)
venv=~/counterplay-venv

is_wanted() { [ "$("$1" --version 2>/dev/null)" = "Python $wanted" ]; }

if ! is_wanted "$venv/bin/python"; then
  if is_wanted "python${wanted%.*}"; then
    "python${wanted%.*}" -m venv --clear "$venv"
  else
    python3 -m venv ~/counterplay-uv
    ~/counterplay-uv/bin/pip install -q uv
    ~/counterplay-uv/bin/uv venv --clear --seed --python "$wanted" "$venv"
  fi
fi

wheel=$(ls -t counterplay-*.whl | head -n 1)
"$venv/bin/pip" install -q -c versions.txt "${wheel}[cluster]"
# A changed checkout keeps its version number, so pip must be told to replace it.
"$venv/bin/pip" install -q --no-deps --force-reinstall "$wheel"

line='export PATH="$HOME/counterplay-venv/bin:$PATH"'
grep -qxF "$line" ~/.bashrc 2>/dev/null || echo "$line" >> ~/.bashrc
