#!/bin/bash
# scenario.sh RIDGELESS submits a sweep as four tasks, cancels one, warns another
# of its time limit, submits again, and expects the result of an unsharded run.
set -euo pipefail

ridgeless=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# shellcheck disable=SC2016 # the name must stay text
out='it'\''s 100%j "of" $(this) #1'
cat >long.toml <<'END'
n = 300
d = [30000, 40000]
repeats = 24
covariance = { kind = "ar1", rho = 0.5 }
END

fail() {
	echo "FAIL: $*" >&2
	squeue >&2
	tail -n 20 "$out"/slurm/*.log >&2
	exit 1
}

await() {
	for _ in {1..3000}; do
		"$@" && return
		sleep 0.1
	done
	fail "gave up waiting for: $*"
}

# submit prints the ID of the array. The variable must lose to --partition, and the report must find another.
submit() {
	SBATCH_PARTITION=absent "$ridgeless" submit long.toml --out "$out" --tasks 4 --cpus 1 --memory 512MiB --time 20 \
		--partition main --report-partition absent \
		--setup 'echo "set up"' --sbatch '--comment=a "quoted" #comment' | sed -n 's/^array job //p'
}

logged() { grep -qs "$2" "$out/slurm/$1.log"; }
pending() { [ -n "$(squeue --noheader --jobs "$1" --states PENDING)" ]; }
drained() { [ -z "$(squeue --noheader)" ]; }

array=$(submit)
await logged "${array}_2" backend:
scancel "${array}_2"
await logged "${array}_3" backend:
scancel --batch --signal USR1 "${array}_3"
scontrol show job "${array}_0" | grep -F 'Comment=a "quoted" #comment' || fail "an option did not stay text"

await pending "${array}_3"
# Slurm would wait two minutes. It refuses to start a job again in the second that it was stopped.
scontrol update "JobId=${array}_3" StartTime=now+3
await drained
logged "${array}_0" "set up" || fail "--setup did not run"
logged "${array}_3" "to be requeued" || fail "the warning did not stop the task"
logged "${array}_3" "shard 3/4: .* computed" || fail "the requeued task did not finish"
grep -h missing: "$out"/slurm/*-report.log || fail "the report does not name what the cancelled task left"

array=$(submit)
await drained
[ "$(cd "$out/slurm" && echo "${array}"_*.log)" = "${array}_2.log" ] || fail "more than the cancelled task ran again"
[ -z "$(submit)" ] || fail "a finished sweep was submitted again"

"$ridgeless" sweep long.toml --out whole
for table in trials.csv summary.csv; do
	cmp "whole/$table" "$out/$table" || fail "$table is not that of the unsharded sweep"
done
echo PASS
