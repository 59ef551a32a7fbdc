# shellcheck shell=bash disable=SC2034,SC2154
# torchao, over PyTorch.
needs=(torch)
install_sdk() {
  python_environment "$sdk_dir/torch/bin/python" torchao==0.18.0
}
