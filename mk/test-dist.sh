#!/usr/bin/env bash
# Usage: test-dist.sh VERSION PYTHON
# Installs ridgeless outside the checkout in the ways that users do, and runs it: from the archive,
# by go install, and by pip from a git URL. PYTHON has the package's dependencies.
set -euo pipefail

version=$1 python=$2
checkout=$PWD
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
	echo "test-dist: $*" >&2
	exit 1
}

# try COMMAND VERSION OUT
try() {
	[ "$("$1" --version)" = "ridgeless version $2" ] || fail "$1 is not version $2"
	# shellcheck disable=SC1090
	(source <("$1" completion bash) && complete -p ridgeless >/dev/null) || fail "bash takes no completion from $1"
	[[ $("$1" __complete sweep double- 2>/dev/null) == *double-descent* ]] || fail "$1 does not complete a preset"
	LD_BIND_NOW=1 "$1" sweep double-descent --set n=40 --set repeats=2 --out "$3"
	for file in summary.csv risk.svg risk.png report.html; do
		[ -s "$3/$file" ] || fail "$1 wrote no $file"
	done
}

(cd "$checkout/dist" && sha256sum --check --quiet SHA256SUMS)
tar -xzf "$checkout/dist/ridgeless-$version-linux-amd64.tar.gz"
released=$work/ridgeless-$version-linux-amd64/ridgeless
[[ $(go version -m "$released") == *gorgonia.org/cu* ]] || fail "the release was built without -tags cu"
[[ $(objdump -p "$released" | grep NEEDED) != *libcu* ]] || fail "the release cannot start without CUDA"
glibc=$(objdump -T "$released" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
[ "$(printf '%s\n' "$glibc" GLIBC_2.17 | sort -V | tail -1)" = GLIBC_2.17 ] || fail "the release needs $glibc"
cmp "$(dirname "$released")/LICENSE" "$checkout/LICENSE"
grep -q gonum "$(dirname "$released")/THIRD-PARTY.txt" || fail "the release lacks the notices"
try "$released" "$version" from-archive

# A repository of the working tree stands in for the public one. The module cache is a
# new one, so that the real one never holds this tag; it is filled from the real one.
"$checkout/mk/snapshot.sh" "$checkout" repository v0.0.1
export GIT_CONFIG_GLOBAL=$work/gitconfig
git config --global "url.file://$work/repository.insteadOf" "https://$module"
proxies=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
CGO_ENABLED=0 GOPRIVATE=$(dirname "$module") GOPROXY=$proxies GOMODCACHE=$work/modules GOBIN=$work/bin \
	go install -modcacherw -trimpath "$module/cmd/ridgeless@v0.0.1"
try "$work/bin/ridgeless" v0.0.1 from-source

cmp from-archive/trials.csv from-source/trials.csv

"$python" -m venv --system-site-packages --without-pip from-git
from-git/bin/python -m pip install --quiet --no-index --no-cache-dir --no-build-isolation "git+file://$work/repository"
[ "$(from-git/bin/ridgeless --version)" = "ridgeless version v0.0.1" ] || fail "the git URL gave another version"
cp -r "$checkout/python/tests" .
PATH=$work/from-git/bin from-git/bin/python -m pytest --quiet tests/test_backend.py
echo "test-dist: ok"
