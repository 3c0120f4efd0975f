#!/usr/bin/env bash
# Usage: test-manual.sh PYTHON WHEAT PAGE...
# Checks each page's links, runs its sh blocks as one script, and then runs its python blocks
# in the folder where that script ended. PYTHON can import ridgeless. WHEAT is the public
# data set of that name: where it is absent, the blocks that read it are skipped.
set -euo pipefail

python=$1 wheat=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOBIN=$work/bin PATH=$work/bin:$PATH

fail() {
	echo "test-manual: $*" >&2
	exit 1
}

# blocks LANGUAGE PAGE prints the page's code in that language.
blocks() {
	local has_wheat=0
	if [ -f "$wheat" ]; then has_wheat=1; fi
	awk -v opening="\`\`\`$1" -v has_wheat=$has_wheat '
		$0 == opening { inside = 1; block = ""; next }
		inside && $0 == "```" { inside = 0; if (has_wheat || block !~ /wheat\.csv/) printf "%s", block }
		inside { block = block $0 "\n" }' "$2"
}

# anchors PAGE prints the anchor of each heading, as GitHub spells it.
anchors() { sed -n 's/^##* //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'; }

check_links() {
	local page=$1 link file
	while read -r link; do
		file=$(dirname "$page")/${link%%#*}
		if [[ $link == '#'* ]]; then file=$page; fi
		[ -e "$file" ] || fail "$page links to $link, which does not exist"
		if [[ $link == *'#'* ]]; then
			grep -qx -- "${link#*#}" <<<"$(anchors "$file")" || fail "$page links to $link, which is no heading"
		fi
	done < <(grep -oP '(\]\(|src=")(?!https?:)\K[^)" ]+' "$page")
}

# Other checks run the targets, so here they only have to exist.
make() { command make --dry-run "$@" >/dev/null; }

# A page must not put jobs in the queue of whoever runs this check.
ridgeless() {
	[[ $1 != submit || " $* " == *' --print '* ]] || fail "a page submits without --print"
	command ridgeless "$@"
}

# run_code PAGE runs in the checkout for the README, and otherwise beside a copy of the examples.
run_code() (
	shell_code=$(blocks sh "$1")
	python_code=$(blocks python "$1")
	if [ "$1" != README.md ]; then
		folder=$(mktemp -d -p "$work")
		cp -r examples "$folder"
		ln -s "$wheat" "$folder/wheat.csv"
		cd "$folder"
	fi
	set -x
	eval "$shell_code"
	"$python" -c "$python_code"
)

go build -o "$GOBIN/" ./cmd/ridgeless
for page in "${@:3}"; do
	check_links "$page"
	started=$SECONDS
	# In a condition, such as before ||, bash would ignore -e within the page's code.
	run_code "$page" >"$work/log" 2>&1 &
	wait $! || fail "the code of $page failed:"$'\n'"$(tail -30 "$work/log")"
	echo "test-manual: $page is right, in $((SECONDS - started)) s"
done
