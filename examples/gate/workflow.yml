# A GitHub Actions workflow for a library that has mxconform as the submodule third_party/mxconform.
name: MX conformance
on: [pull_request]

jobs:
  conformance:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git make
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Build mxconform
        working-directory: third_party/mxconform
        run: |
          make packages
          cmake -B build -G Ninja -DMXCONFORM_TESTS=OFF
          cmake --build build --target mxconform
      - name: Build the adapter
        run: >
          c++ -std=c++17 -O2 -shared -fPIC -I third_party/mxconform/adapters/include
          tests/adapter.cpp -o adapter.so
      - name: Run
        run: >
          third_party/mxconform/build/bin/mxconform run ./adapter.so
          --baseline tests/known.toml --meta "commit=$GITHUB_SHA" --out conformance
      - name: Summarise
        if: always()
        run: cat conformance/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance
          path: conformance
