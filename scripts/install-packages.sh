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

# DPkg::Lock::Timeout would wait for only one of apt's three locks.
apt_get() {
  local deadline=$((SECONDS + 600)) said status announced=
  while true; do
    status=0
    { said=$("${as_root[@]}" env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get "$@" 2>&1 >&3); } 3>&1 ||
      status=$?
    [[ $status != 0 && $said == *"Could not get lock"* ]] && ((SECONDS < deadline)) || break
    [[ $announced ]] || echo "Another program is using apt; waiting for up to 10 minutes."
    announced=yes
    sleep 1
  done
  [[ -z $said ]] || echo "$said" >&2
  return "$status"
}

echo "Installing: ${missing[*]}"
apt_get update -qq
apt_get install -y -qq --no-install-recommends "${missing[@]}"

# Debian starts and enables the daemons that it installs. The tests start their own.
for daemon in $(dpkg-query -L "${missing[@]}" | sed -n 's|^/etc/init\.d/||p'); do
  echo "Stopping and disabling the new service $daemon"
  "${as_root[@]}" invoke-rc.d "$daemon" stop
  "${as_root[@]}" update-rc.d "$daemon" disable
done
