#!/usr/bin/env bash
# test-gpu-check.sh ARCHIVE DOUBLE tries the archive's script on the test double: each
# flag, and each way in which a visit can go wrong. Every run must leave a readable log.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -C "$work" -xf "$1"
export LD_LIBRARY_PATH=$2
cd "$work"
mkdir bin
PATH=$work/bin:$PATH

fail() {
	cat said >&2
	echo "FAIL: $*" >&2
	exit 1
}

# run STATUS FLAGS... runs the script with a new folder of results.
run() {
	local status=0
	rm -rf "the results"
	gpu-check/run.sh --small --limit 100 --out "the results" "${@:2}" >said 2>&1 || status=$?
	((status == $1)) || fail "run.sh ${*:2} exited with $status, not $1"
}

# has FILE PATTERN...
has() {
	for pattern in "${@:2}"; do
		grep -qE -- "$pattern" "the results/$1" || fail "$1 lacks: $pattern"
	done
}

# program PATH BODY writes a script that stands in for another program.
program() { printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"; }

echo "--list"
gpu-check/run.sh --list >said
awk '$2 > 480 || NR == 1 && $2 >= 120 { exit 1 } NR <= 3 { visit += $2 } END { exit visit >= 600 || NR < 3 }' said || fail "a limit is too long"
[ ! -e gpu-check/results ] || fail "--list wrote results"
steps=$(wc -l <said)

echo "every step"
# shellcheck disable=SC2016
program bin/compute-sanitizer 'echo "$*"; while [ "${1#--}" != "$1" ]; do shift 2; done; exec "$@"'
program bin/interpreter "case \"\$*\" in *torch*) exit 1 ;; *batched*) echo '{\"seconds\": 1e-9}' ;; *) echo '{\"seconds\": 1e3}' ;; esac"
CUDA_DOUBLE_MEMORY=$((8 << 30)) PYTHON=interpreter run 0
[ "$(grep -c ' passed' "the results/summary.txt")" = "$steps" ] || fail "not every step passed"
[ "$(find "the results" -type f | wc -l)" -le 8 ] || fail "there are more than 8 files"
cmp said "the results/log.txt" || fail "the terminal and the log differ"
has log.txt 'checks passed' 'rows, which differ by at most' 'cell .* agrees' '^--- PASS: TestFitsAgree' '--kernel-name kne=mapEntries .*kne=drawPairs'
has profile.txt 'CUDA test double' '^cell .* by operation' '^sweep .* by operation' '^AddGrams: Syrk +2000 ' '^eigh .* by operation' '^fit .* by operation' '^Upload ' ',cuda:0,'
has speed.txt 'CUDA test double' 'measure nothing' '^sweep .* cupy, batched +1.0 +0.00 \(short\)' '^cell .* cupy +1.0 +[0-9.]+$' 'torch +1.5 +not measured' 'Syrk +0.85 +[0-9]'

echo "--only, and a second visit to the usual folder"
program bin/compute-sanitizer 'echo "========= Error: Device not supported. Please refer to the documentation"; exit 1'
for _ in 1 2; do gpu-check/run.sh --only=sanitizer >said; done
[ "$(grep -c '^sanitizer *skipped$' gpu-check/results/summary.txt)" = 2 ] || fail "the visits are not both there"
grep -q 'refuses this device' gpu-check/results/log.txt || fail "the log does not explain the skip"
program bin/compute-sanitizer 'echo "========= Invalid __global__ read"; exit 1'
run 1 --only sanitizer

echo "wrong flags"
run 2 --only first,frist
has log.txt 'unknown step frist'
run 2 --fast
has log.txt 'unknown flag --fast'
run 2 --limit soon
run 2 --only

echo "a failing doctor"
CUDA_DOUBLE_WRONG=cublasDgemm_v2_64 run 1 --only first,profile
has log.txt 'Gemm FAILED' '^first +FAILED' 'FAILED: a path of penalties' # a sweep refuses the card, but bench still times it
has profile.txt 'Gemm FAILED' '^cell .* by operation' '^sweep .* by operation' '^fit .* by operation'
CUDA_DOUBLE_DEVICES=0 run 1
has log.txt 'sees no GPU' '^first +FAILED' '^bench +FAILED'

echo "a sweep that differs from the CPU's"
mv gpu-check/cu/ridgeless bin/real
program gpu-check/cu/ridgeless 'case "$*" in sweep*cuda*) exec real "$@" --set noise=0.50001 ;; esac; exec real "$@"'
run 1 --only first
has log.txt 'FAILED: sweep double-descent against the CPU'

echo "a step that hangs"
program gpu-check/cu/ridgeless "case \"\$*\" in
doctor*) exec real \"\$@\" ;;
*cell*) echo 'what ended' ;;
*) echo \$\$ >'$work/hanging'; trap '' TERM; exec sleep 600 ;;
esac"
program bin/compute-sanitizer 'true'
run 1 --only profile,sanitizer --limit 3
has log.txt '^what ended' '^profile +FAILED: stopped at its limit of 3 s' '^sanitizer +passed'
has profile.txt 'CUDA test double' '^what ended'
[[ $(ps -o stat= -p "$(cat hanging)") != [RS]* ]] || fail "the process that hung is still there"

echo "a visit that is cut short"
program bin/compute-sanitizer 'echo under way; exec sleep 600'
rm -rf "the results"
timeout 1 gpu-check/run.sh --only sanitizer --out "the results" >said || true
has log.txt 'under way' 'sanitizer: FAILED: interrupted'
echo PASS
