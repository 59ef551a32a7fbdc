# shellcheck shell=bash disable=SC2034,SC2154
# Composable Kernel's headers, ck and ck_tile. AMD ships ck_tile only inside its AITER wheel.
needs=(hip-host)
install_sdk() {
  from_pypi "$scratch" amd-aiter==0.1.7.post2.dev18
  local bundled=$scratch/aiter_meta/3rdparty
  mv "$bundled/composable_kernel/include" "$prefix"
  mv "$bundled/ck_helper/ck/config.h" "$prefix/include/ck"
}
