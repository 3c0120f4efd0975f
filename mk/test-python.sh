#!/usr/bin/env bash
# Usage: test-python.sh PYTHON WHEEL DOUBLE
# Installs the package outside the checkout, from the wheel and from a git URL, and tests it.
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

# without_go ENVIRONMENT ARGUMENTS runs its Python with nothing else on the PATH.
without_go() { PATH=$work/$1/bin "$work/$1/bin/python" "${@:2}"; }

for environment in from-wheel from-git; do
	"$python" -m venv --system-site-packages --without-pip $environment
done
cp -r "$checkout/python/tests" .
# shellcheck disable=SC2016
sed -n '/^```python$/,/^```$/{/^```/!p}' "$checkout/README.md" "$checkout/docs/python.md" >manual.py

without_go from-wheel -m pip install --quiet "$wheel"
site=$(echo from-wheel/lib/python*/site-packages)
grep -q gonum "$site/ridgeless/THIRD-PARTY.txt" || fail "the wheel lacks the notices"
cmp "$site"/ridgeless-*.dist-info/licenses/LICENSE "$checkout/LICENSE"
for binary in "$site/ridgeless/libridgeless.so" from-wheel/bin/ridgeless; do
	glibc=$(objdump -T "$binary" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
	[ "$(printf '%s\n' "$glibc" GLIBC_2.17 | sort -V | tail -1)" = GLIBC_2.17 ] || fail "$binary needs $glibc"
done
without_go from-wheel -m pytest --quiet tests
without_go from-wheel manual.py
LD_LIBRARY_PATH=$double RIDGELESS_BACKEND=cuda without_go from-wheel -m pytest --quiet tests/test_backend.py tests/test_double.py

"$checkout/mk/snapshot.sh" "$checkout" repository v0.0.1
from-git/bin/python -m pip install --quiet --no-build-isolation "git+file://$work/repository"
[ "$(from-git/bin/ridgeless --version)" = "ridgeless version v0.0.1" ] || fail "the git URL gave another version"
without_go from-git -m pytest --quiet tests/test_backend.py
echo "test-python: ok"
