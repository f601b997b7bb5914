#!/usr/bin/env bash
# usage: latency.sh EXAMPLE FLITLAB SCENARIO
set -euo pipefail

sockets=$("$1" "$3" | awk '/^mean latency/ { print $3 }')
command_line=$("$2" run "$3" --json | awk -F '[:,]' '/"read_latency_ns"/ { found = 1 } found && /"mean"/ && !n++ { printf "%.3f", $2 }')
echo "through the sockets $sockets ns, from the command line $command_line ns"
[[ -n $sockets && $sockets == "$command_line" ]]
