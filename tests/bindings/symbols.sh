#!/usr/bin/env bash
# usage: symbols.sh LIBRARY   The library exports what the lists beside this script name, and nothing else.
set -euo pipefail
export LC_ALL=C

diff <(sort "$(dirname "${BASH_SOURCE[0]}")"/*/symbols.txt) \
  <(nm -D --defined-only --format=just-symbols "$1" | grep -vx FLITLAB_1 | sed 's/@@FLITLAB_1$//' | sort)
objdump -p "$1" | grep 'SONAME *libflitlab.so.1$'
