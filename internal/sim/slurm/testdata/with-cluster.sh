#!/bin/bash
# with-cluster.sh COMMAND... runs a command beside a Slurm cluster of one node.
# The cluster has its own network and process namespaces: nothing else can reach
# it, and its daemons end with the command. It needs root.
set -euo pipefail

if [ $$ != 1 ]; then
	exec unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # getaddrinfo finds no IPv4 address without a second one

state=$(mktemp -d)
chmod 755 "$state"
trap 'rm -rf "$state"' EXIT

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=512
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4096
PartitionName=main Nodes=localhost Default=YES State=UP
END

mungekey --create --keyfile="$state/munge.key"
munged --key-file="$state/munge.key" --socket="$state/munge.socket" \
	--pid-file="$state/munged.pid" --log-file="$state/munged.log" --seed-file="$state/munged.seed"
slurmctld
slurmd

for _ in {1..60}; do
	if [ "$(sinfo --noheader --format=%T)" = idle ]; then
		"$@" && exit
		break
	fi
	sleep 0.5
done
tail -n 20 "$state"/*.log >&2
exit 1
