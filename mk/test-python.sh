#!/usr/bin/env bash
# Usage: test-python.sh PYTHON WHEEL DOUBLE
# Installs the package outside the checkout, from the wheel, and tests it.
# PYTHON has the package's dependencies, and DOUBLE is the folder of the CUDA test double.
set -euo pipefail

python=$1 wheel=$(realpath "$2") double=$3
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PIP_NO_INDEX=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

fail() {
	echo "test-python: $*" >&2
	exit 1
}

# without_go ARGUMENTS runs the new Python with nothing else on the PATH.
without_go() { PATH=$work/from-wheel/bin "$work/from-wheel/bin/python" "$@"; }

"$python" -m venv --system-site-packages --without-pip from-wheel
mkdir python
cp -r "$checkout/python/tests" python
cp -r "$checkout/examples" .

without_go -m pip install --quiet "$wheel"
site=$(echo from-wheel/lib/python*/site-packages)
grep -q gonum "$site/ridgeless/THIRD-PARTY.txt" || fail "the wheel lacks the notices"
cmp "$site"/ridgeless-*.dist-info/licenses/LICENSE "$checkout/LICENSE"
for binary in "$site/ridgeless/libridgeless.so" from-wheel/bin/ridgeless; do
	glibc=$(objdump -T "$binary" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
	[ "$(printf '%s\n' "$glibc" GLIBC_2.17 | sort -V | tail -1)" = GLIBC_2.17 ] || fail "$binary needs $glibc"
done
without_go -m pytest --quiet python/tests
LD_LIBRARY_PATH=$double RIDGELESS_BACKEND=cuda without_go -m pytest --quiet python/tests/test_{backend,double,functions}.py -k "not example"
echo "test-python: ok"
