# A thin front for CMake. `make sdks SDKS="cuda-host torch"` installs only those.
BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local

# With paths relative to this folder, ccache lets the wheel and the install tests reuse the objects.
export CCACHE_BASEDIR ?= $(CURDIR)
# pip and pytest set a locale where there is none.
export CCACHE_SLOPPINESS ?= locale
LAUNCHER = -DCMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache)
COMPILE = cmake --build $(BUILD) -j $(shell nproc)
PYTEST = MXCONFORM_BUILD=$(BUILD) /usr/bin/python3 -m pytest -rs

.PHONY: build configure packages test-packages dist-packages demo test test-installs sdks install
.PHONY: dist portable sanitize lint bench mutation clean

build: configure
	$(COMPILE)

configure: packages
	cmake -S . -B $(BUILD) -G Ninja $(LAUNCHER) $(CMAKE_FLAGS)

packages:
	@scripts/install-packages.sh scripts/debian-packages.txt

test-packages: packages
	@scripts/install-packages.sh scripts/debian-test-packages.txt

dist-packages: packages
	@scripts/install-packages.sh scripts/debian-dist-packages.txt

demo: configure
	$(COMPILE) --target demo
	@scripts/demo.sh $(BUILD)

test: test-packages build
	ctest --test-dir $(BUILD) --output-on-failure -j $(shell nproc)
	$(PYTEST) -n $(shell nproc) --ignore tests/installs/test_installs.py tests

# Apart from `make test`, since pip downloads.
test-installs: test-packages dist-packages build
	$(PYTEST) tests/installs/test_installs.py

# The tests again, built by Clang with AddressSanitizer and UBSan: docs/contributing.md.
sanitize: test-packages
	@scripts/install-packages.sh scripts/debian-sanitize-packages.txt
	scripts/sanitize.sh $(BUILD)/sanitize

sdks: packages
	scripts/sdks.sh $(SDKS)

install: configure
	$(COMPILE) --target mxconform_installable
	cmake --install $(BUILD) --prefix "$(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~/%=/%),$(PREFIX))"

# The .deb, the tarball and the wheel, in $(BUILD)/dist: docs/installing.md.
dist: dist-packages configure
	$(COMPILE) --target mxconform_installable
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/dist
	rm -rf $(BUILD)/dist/_CPack_Packages $(BUILD)-wheel
	CXX="$${CXX:-c++}" CMAKE_ARGS="$(LAUNCHER) $(CMAKE_FLAGS)" python3 -m pip wheel --no-deps \
	  --config-settings build-dir=$(BUILD)-wheel --wheel-dir $(BUILD)/dist .
	rm -rf $(BUILD)-wheel

# One folder for a GPU machine: docs/devices.md.
portable: build
	rm -rf $(BUILD)/portable
	scripts/portable.sh $(BUILD) $(BUILD)/portable

# The table of docs/speed.md. `make bench FILTER=Python` times only some rows.
bench: build
	$(COMPILE) --target bench/all
	/usr/bin/python3 bench/main.py --build $(BUILD) '$(FILTER)'

# The figures of docs/mutation.md.
mutation: test-packages configure
	$(COMPILE) --target mxconform differential
	for name in integer floating; do \
	  /usr/bin/python3 bench/mutation/measure.py bench/mutation/$$name.c --build $(BUILD) \
	    --out $(BUILD)/bench/mutation/$$name.jsonl || exit; \
	  /usr/bin/python3 bench/mutation/first_rows.py bench/mutation/$$name.c --build $(BUILD) \
	    $(BUILD)/bench/mutation/$$name.jsonl || exit; \
	done

lint: test-packages build
	scripts/sdks.sh linters
	scripts/lint.sh $(BUILD)

clean:
	rm -rf $(BUILD)
