#!/usr/bin/env bash
# Checks and times ridgeless on this machine's GPU. The archive holds it as run.sh.
set -uo pipefail

usage="usage: run.sh [--list] [--only STEP,STEP] [--out DIR] [--limit SECONDS] [--small]
  --list     print the steps and their time limits
  --only     run these steps, in this order (default all)
  --out      the folder for the log and the tables (default results, beside run.sh)
  --limit    lower every step's limit to this
  --small    cut the sizes and the tests, only to try the script
PYTHON names the interpreter that has PyTorch or CuPy."

# A step is its name, its limit in seconds, and what it does. steps.sh has their code.
# The limits of the first three add up to less than ten minutes.
steps="first        110  doctor, then a sweep and a large cell against the CPU
profile      110  the device's time by operation, for a large cell, 1000 small trials, eigh and a fit; a path of penalties
speed        340  the speed table, against cuBLAS, CuPy and PyTorch
conformance  480  the conformance suite, and sweeps and fits against the CPU
purego       480  the same, in the build without cgo
references   480  the estimators against their reference values
sanitizer    300  our own kernels under compute-sanitizer
bench        300  the standard suite of ridgeless bench"

top=$(cd "$(dirname "$0")" && pwd)
out=$top/results
only=$(cut -d' ' -f1 <<<"$steps" | paste -sd,)
most_seconds=480
small=false
mistake="" # in the flags, which is reported once the log is open

read_flags() {
	while (($# > 0)); do
		case $1 in
		--list) echo "$steps" && exit ;;
		-h | --help) echo "$usage" && exit ;;
		--small) small=true ;;
		--only=* | --out=* | --limit=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
		--only | --out | --limit)
			if [ -z "${2:-}" ]; then
				mistake="$1 needs a value"
				return
			fi
			case $1 in --only) only=$2 ;; --out) out=$2 ;; --limit) most_seconds=$2 ;; esac
			shift
			;;
		*) mistake="unknown flag $1" ;;
		esac
		shift
	done
}

say() { printf '%s\n' "$@" | tee -a "$log"; }

limit_of() { awk -v step="$1" '$1 == step { print $2 }' <<<"$steps"; }

check_flags() {
	[[ $most_seconds =~ ^[1-9][0-9]{0,8}$ ]] || mistake="--limit takes a number of seconds, not $most_seconds"
	((${#chosen[@]} > 0)) || mistake="--only names no step"
	for step in ${chosen[@]+"${chosen[@]}"}; do
		[ -n "$(limit_of "$step")" ] || mistake="unknown step $step: --list names them"
	done
	if [ -n "$mistake" ]; then
		say "$mistake" "$usage" >&2
		exit 2
	fi
}

# record STEP VERDICT notes how a step ended.
record() {
	printf '%-12s %s\n' "$1" "$2" | tee -a "$out/summary.txt" >>"$scratch/summary"
	say "== $1: $2"
}

# run_step writes straight to the log, which the terminal only follows. So the log is
# whole even if this script is killed, and a process that hangs holds no pipe open.
run_step() {
	local limit start=$SECONDS status shown
	limit=$(limit_of "$step")
	limit=$((limit < most_seconds ? limit : most_seconds))
	say "" "== $step (at most $limit s)"
	shown=$(wc -c <"$log")
	RESULTS=$out SCRATCH=$scratch SMALL=$small timeout --kill-after=5 "$limit" "$top/steps.sh" "$step" </dev/null >>"$log" 2>&1 &
	running=$!
	tail -c "+$((shown + 1))" -f -s 0.1 --pid "$running" "$log" &
	wait "$running"
	status=$?
	end_step
	local took="$((SECONDS - start)) s"
	if ((status == 0)); then
		record "$step" "passed, in $took"
	elif ((status == 77)); then
		record "$step" "skipped"
	elif ((SECONDS - start >= limit && (status == 124 || status == 137))); then
		record "$step" "FAILED: stopped at its limit of $limit s"
	else
		record "$step" "FAILED, in $took"
	fi
}

# end_step ends what is left of the step, whose process group is that of its timeout.
end_step() {
	kill -KILL -- "-$running" 2>/dev/null
	wait 2>/dev/null
	running=""
}

interrupted() {
	if [ -n "$running" ]; then
		end_step
		record "$step" "FAILED: interrupted"
	fi
	exit 130
}

read_flags "$@"
mkdir -p -- "$out" && out=$(cd -- "$out" && pwd) || exit
log=$out/log.txt
say "#### run.sh $*, on $(date -u '+%F at %T') UTC" || exit
IFS=, read -ra chosen <<<"$only"
check_flags

running=""
scratch=$(mktemp -d 2>>"$log") || exit
trap 'rm -rf "$scratch"' EXIT
trap interrupted INT TERM HUP
for step in "${chosen[@]}"; do
	run_step
done

say "" "== summary" "$(cat "$scratch/summary")" "The log and the tables are in $out"
! grep -q FAILED "$scratch/summary"
