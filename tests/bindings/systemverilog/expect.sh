#!/usr/bin/env bash
# expect.sh passes|fails PATTERN... -- COMMAND...: the command ends so, and prints each pattern.
set -uo pipefail
ulimit -c 0 # Verilator's $fatal aborts.

wanted=$1
shift
patterns=()
while [ "$1" != -- ]; do
  patterns+=("$1")
  shift
done
shift

if output=$("$@" 2>&1); then ending=passes; else ending=fails; fi
echo "$output"
[ "$ending" = "$wanted" ] || { echo "expected that it $wanted"; exit 1; }
for pattern in "${patterns[@]}"; do
  grep -qE -- "$pattern" <<<"$output" || { echo "expected that it prints: $pattern"; exit 1; }
done
