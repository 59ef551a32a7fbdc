# shellcheck shell=bash disable=SC2034,SC2154
# For `make lint`. From version 22, clang-tidy skips system headers, which is most of its time.
install_sdk() {
  from_conda_forge {clang-tools,clang-22}==22.1.0
  from_pypi "$prefix/python" ruff==0.17.8
  python3 -m venv "$prefix/mypy"
  "$prefix/mypy/bin/pip" install --quiet --disable-pip-version-check mypy==2.5.0 'numpy<2.3' 'pytest<9'
}
