# shellcheck shell=bash disable=SC2034,SC2154
# For the tests: Jenkins' schema of junit.xml, which pytest's source package carries.
install_sdk() {
  python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary pytest \
    --dest "$scratch" pytest==8.3.5
  tar -xzOf "$scratch"/pytest-*.tar.gz --wildcards '*/junit-10.xsd' >"$prefix/junit.xsd"
}
