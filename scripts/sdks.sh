#!/usr/bin/env bash
# Installs third-party implementations, and the compilers that they need, into .sdk/NAME.
#
#   scripts/sdks.sh [NAME...]    all of scripts/sdks/*.sh by default
#
# A recipe, scripts/sdks/NAME.sh, defines install_sdk, which fills the empty folder $prefix and may
# use the folder $scratch and the from_* functions below. It may list other recipes in `needs`.
# $prefix/.installed is written last and holds the recipe's hash, so an interrupted install or a
# changed recipe starts again. The build takes an SDK without that file to be absent.
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
recipes=$scripts/sdks
sdk_dir=$(realpath -m "${MXCONFORM_SDK_DIR:-$scripts/../.sdk}")

fail() {
  echo "sdks: $*" >&2
  exit 1
}

# from_pypi FOLDER REQUIREMENT...: unpacks these wheels, without their dependencies.
from_pypi() {
  python3 -m pip --version >/dev/null 2>&1 ||
    fail "pip is missing; install it (on Debian: apt-get install python3-pip)"
  python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: \
    --root-user-action ignore --disable-pip-version-check --target "$@"
}

# python_environment BASE REQUIREMENT...: makes $prefix/bin/python, which has these wheels and
# whatever the interpreter BASE has.
python_environment() {
  "$1" -m venv --without-pip --system-site-packages "$prefix"
  local version
  version=$("$1" -c 'import sysconfig; print(sysconfig.get_python_version())')
  from_pypi "$prefix/lib/python$version/site-packages" --python-version "$version" "${@:2}"
}

# from_conda_forge [--no-deps] SPEC...: installs into $prefix. The client comes from PyPI, so the
# machine needs no conda.
from_conda_forge() {
  from_pypi "$scratch/rattler" py-rattler==0.30.0
  PYTHONPATH=$scratch/rattler python3 "$scripts/conda_install.py" "$prefix" "$@"
}

# from_debian_experimental PACKAGE=VERSION: unpacks it into $prefix, from this machine's own
# mirror. apt gets lists of its own, so nothing changes on the system. Debian drops a version at the
# next upload, to experimental or to unstable; the newest one there then takes its place.
from_debian_experimental() {
  local mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p) || true
  [[ $mirror ]] || fail "$1 needs a Debian mirror, and apt knows of none; run apt-get update," \
    "or name your own copy of the library (docs/targets.md)"
  mkdir -p "$scratch/lists/partial"
  printf 'deb [signed-by=%s] %s %s main\n' "$keyring" "$mirror" experimental \
    "$keyring" "$mirror" unstable >"$scratch/sources.list"
  local apt=(-qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${apt[@]}" update --error-on=any
  local package=${1%%=*} pinned=${1#*=} versions version
  versions=$(apt-cache "${apt[@]}" madison "$package" | awk '{ print $3 }') # newest first
  version=$(grep -Fxm1 -- "$pinned" <<<"$versions" || sed -n 1p <<<"$versions")
  dpkg --compare-versions "$version" ge "$pinned" || fail "Debian has no $package from $pinned on;" \
    "name your own copy of the library (docs/targets.md)"
  [[ $version == "$pinned" ]] || echo "sdks: Debian has replaced $1; taking $version"
  (cd "$scratch" && apt-get "${apt[@]}" download "$package=$version")
  dpkg-deb --extract "$scratch/$package"_*.deb "$prefix"
}

# Runs in a process of its own, so that recipes do not meet and `set -e` holds inside them.
install_one() {
  local name=$1 needs=() hash
  prefix=$sdk_dir/$name
  scratch=$sdk_dir/.$name.scratch
  # shellcheck source=/dev/null
  source "$recipes/$name.sh"
  if ((${#needs[@]})); then "$0" "${needs[@]}"; fi

  exec {lock}>"$sdk_dir/.$name.lock"
  flock "$lock"
  hash=$(sha256sum <"$recipes/$name.sh")
  if [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$hash" ]]; then return; fi

  echo "sdks: installing $name"
  rm -f "$prefix/.installed"
  rm -rf "$prefix" "$scratch"
  mkdir -p "$prefix" "$scratch"
  trap 'rm -rf "$scratch"' EXIT
  install_sdk
  echo "$hash" >"$prefix/.installed"
}

if [[ ${1:-} == --one ]]; then
  install_one "$2"
  exit
fi

mapfile -t known < <(basename --suffix=.sh "$recipes"/*.sh)
(($#)) || set -- "${known[@]}"
for name; do
  if [[ $name == */* || ! -f $recipes/$name.sh ]]; then
    echo "sdks: there is no SDK '$name'; choose from: ${known[*]}" >&2
    exit 2
  fi
done

mkdir -p "$sdk_dir"
failed=()
for name; do
  "$0" --one "$name" || failed+=("$name")
done
((${#failed[@]} == 0)) || fail "not installed: ${failed[*]}; the cause is printed above"
