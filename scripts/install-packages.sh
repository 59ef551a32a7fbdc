#!/usr/bin/env bash
# Installs those of the Debian packages named in a file that are missing.
set -euo pipefail

if ! command -v dpkg-query >/dev/null; then
  echo "Not a Debian system: install the equivalents of the packages in $1 yourself." >&2
  exit 0
fi

missing=()
for package in $(grep -v '^#' "$1"); do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing: ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"

# Debian starts and enables the daemons that it installs. The tests start their own.
for daemon in $(dpkg-query -L "${missing[@]}" | sed -n 's|^/etc/init\.d/||p'); do
  echo "Stopping and disabling the new service $daemon"
  "${as_root[@]}" invoke-rc.d "$daemon" stop
  "${as_root[@]}" update-rc.d "$daemon" disable
done
