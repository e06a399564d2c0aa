#!/bin/sh
# Written by `treemark install` [treemark checksum]. It also calls
# HOOK.before-treemark, if there is one. `treemark uninstall` undoes it.
IDLE
export TREEMARK_SHIM="$0"
[ -x "${0%/*}/../treemark/bin/treemark" ] && exec "${0%/*}/../treemark/bin/treemark" hook HOOK "$@"
# A hooks directory outside .git must prefer the installed program too, since it may be the pinned one.
common=.git
[ -f .git ] && read -r _ common <.git && [ -f "$common/commondir" ] && common=$common/../..
[ -x "$common/treemark/bin/treemark" ] && exec "$common/treemark/bin/treemark" hook HOOK "$@"
command -v treemark >/dev/null && exec treemark hook HOOK "$@"
IFS='
'
for dir in "$(git rev-parse --git-common-dir)/treemark/bin" $(tr -d '\r' 2>/dev/null <"${XDG_CONFIG_HOME:-$HOME/.config}/treemark/path") \
	"${GOBIN:-${GOPATH:-$HOME/go}/bin}" "$HOME/.local/bin" /opt/homebrew/bin /usr/local/bin; do
	[ -x "$dir/treemark" ] && exec "$dir/treemark" hook HOOK "$@"
done
echo "HOOK: treemark is not on PATH ($PATH), so nothing was verified." >&2
echo "Run \`go install ./cmd/treemark\` in a clone of Treemark, or \`go -C .treemark tool treemark install\` here." >&2
exit 1
