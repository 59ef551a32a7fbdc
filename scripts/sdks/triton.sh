# shellcheck shell=bash disable=SC2034,SC2154
# Triton, over the PyTorch that its tools and its interpreter need.
needs=(torch)
install_sdk() {
  python_environment "$sdk_dir/torch/bin/python" triton==3.9.0
}
