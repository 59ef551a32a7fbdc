# shellcheck shell=bash disable=SC2034,SC2154
# ggml, as built for llama.cpp. Its base and CPU libraries need none of that package's dependencies.
install_sdk() {
  from_conda_forge --no-deps 'llama.cpp ==9222 cpu*'
}
