# A thin front for CMake. BUILD, DATA, PREFIX and CMAKE_FLAGS can be set on the command line.
BUILD ?= build
DATA ?= ../shared/data
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all configure deps demo test lint bench bench-accuracy check-gpu install clean
.NOTPARALLEL:

all: configure
	@$(compile)

configure:
	@cmake -S . -B $(BUILD) -DJOULEMARK_DATA=$(abspath $(DATA)) $(CMAKE_FLAGS) >/dev/null

deps:
	@sh scripts/install-dependencies.sh

demo: configure
	@echo "Building..."
	@$(compile) --target joulemark_command joulemark-sim example_regions >/dev/null
	@sh scripts/demo.sh $(BUILD)

test: all
	@cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)

lint: configure
	@sh scripts/lint.sh $(BUILD) $(JOBS)

bench: configure
	@$(compile) --target benchmarks >/dev/null
	@sh bench/speed.sh $(BUILD)

bench-accuracy: configure
	@$(compile) --target benchmarks >/dev/null
	@sh bench/accuracy.sh $(BUILD) $(DATA)

check-gpu: configure
	@$(compile) --target check_gpu >/dev/null
	@$(BUILD)/check-gpu/check-gpu $(BUILD)/check-gpu/recordings

install: configure
	@$(compile) --target installed
	@cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
