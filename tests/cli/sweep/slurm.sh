#!/usr/bin/env bash
# usage: slurm.sh FLITLAB SCENARIO
# Starts a Slurm cluster of one node, and holds a sweep on it to the same sweep run locally, though its submitter is
# killed on the way. The cluster has a network of its own with only loopback, and its processes end with this script.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
skip() { echo "skipped: $1" && exit 77; }

if [[ ${1:-} != --inside ]]; then
  for program in munged slurmctld slurmd sbatch ip; do
    command -v "$program" >/dev/null || skip "there is no $program"
  done
  unshare --net --pid --fork true || skip "it takes root to give the cluster a network of its own"
  exec unshare --net --pid --fork --kill-child --mount-proc bash "$0" --inside "$@"
fi

flitlab=$2
scenario=$3
folder=$(mktemp -d)
trap '(($? == 0)) || tail -n 20 "$folder"/*.log; rm -rf "$folder"' EXIT
cd "$folder"
chmod 755 .
ip link set lo up
# Slurm resolves no address, not even 127.0.0.1, on a machine that has only that one.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$folder/slurm.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$folder/munge.sock
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=node NodeAddr=127.0.0.1 CPUs=2 State=IDLE
PartitionName=all Nodes=node Default=YES
END
mungekey --create --keyfile munge.key
munged --force --key-file "$folder/munge.key" --socket "$folder/munge.sock" --pid-file "$folder/munge.pid" \
  --log-file "$folder/munge.log" --seed-file "$folder/munge.seed"
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D -N node >slurmd.log 2>&1 &
until [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; do
  ((SECONDS < 60))
  sleep 0.2
done

# A task runs in another folder than the one that this name counts from.
printf 'LD 0\nST 64\n' >trace
sweep=("$flitlab" sweep run "$scenario" --set traffic.load.requests=2000 --vary 'link.slot.width=3,4,16'
  --set 'traffic.app={region="far", trace="trace"}'
  --vary 'traffic.load.writes=0,1' --seeds 1..2 --column links --column traffic --json)
# The points of width 3 fail.
"${sweep[@]}" --out local.sqlite >local.json || (($? == 1))

out="on a cluster's \$HOME.sqlite"
slurm=(--out "$out" --slurm --tasks 3 --sbatch=--time=5)
"${sweep[@]}" "${slurm[@]}" --sbatch=--hold >/dev/null &
until [[ -s $out.parts/job ]]; do
  ((SECONDS < 120))
  sleep 0.1
done
kill -KILL $!
job=$(<"$out.parts/job")
scancel "${job}_1"
scontrol release "$job"

# It waits for the two tasks that are left, and then submits the points of the third.
"${sweep[@]}" "${slurm[@]}" >slurm.json || (($? == 1))
cmp local.json slurm.json
grep -q '"ended": 12' slurm.json
grep -q '"failed": 4' slurm.json
[[ ! -e $out.parts ]]
[[ $(squeue --noheader --states=all --format=%F | sort -u | wc -l) == 2 ]]
echo "the sweep on Slurm equals the local one"
