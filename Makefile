# A thin front for CMake. `make sdks SDKS="cuda-host torch"` installs only those.
BUILD ?= build
CMAKE_FLAGS ?=

.PHONY: build packages test-packages demo test sdks portable lint bench clean

build: packages
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(shell nproc)

packages:
	@scripts/install-packages.sh scripts/debian-packages.txt

test-packages: packages
	@scripts/install-packages.sh scripts/debian-test-packages.txt

demo: packages
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(shell nproc) --target demo
	@scripts/demo.sh $(BUILD)

test: test-packages build
	ctest --test-dir $(BUILD) --output-on-failure -j $(shell nproc)
	MXCONFORM_BUILD=$(BUILD) /usr/bin/python3 -m pytest -rs -n $(shell nproc) tests

sdks: packages
	scripts/sdks.sh $(SDKS)

# One folder for a GPU machine: docs/devices.md.
portable: build
	rm -rf $(BUILD)/portable
	scripts/portable.sh $(BUILD) $(BUILD)/portable

# The benchmarks behind docs/speed.md.
bench: build
	cmake --build $(BUILD) -j $(shell nproc) --target bench/all
	$(BUILD)/bench/judging
	$(BUILD)/bench/products
	python3 bench/runs.py $(BUILD)
	python3 bench/main.py --build $(BUILD) '$(FILTER)'

lint: test-packages build
	scripts/sdks.sh linters
	scripts/lint.sh $(BUILD)

clean:
	rm -rf $(BUILD)
