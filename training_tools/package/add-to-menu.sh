#!/bin/sh
# Adds Desktop MT, where it now is, to this user's application menu.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$menu"
{
    grep -v -e '^Exec=' -e '^Icon=' "$here/desktop-mt.desktop"
    printf 'Exec="%s/Desktop MT"\nIcon=%s/icon.png\n' "$here" "$here"
} > "$menu/desktop-mt.desktop"
