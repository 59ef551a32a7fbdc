# shellcheck shell=bash disable=SC2034,SC2154
# PyTorch for the CPU, with a Python of its own. PyPI's build would bring gigabytes of CUDA.
install_sdk() {
  from_conda_forge 'pytorch ==2.13.0 cpu_generic*' 'python 3.12.*' 'numpy==2.5.4'
}
