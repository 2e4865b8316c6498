# A thin front for CMake. These variables, and CMAKE_FLAGS, can be set on the command line.
BUILD ?= build
DATA ?= ../shared/data
PREFIX ?= /usr/local
DIST ?= dist
TOOLCHAIN ?= auto
FUZZ_SECONDS ?= 120
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all configure deps demo test lint abi fuzz bench bench-accuracy check-gpu install dist clean
.NOTPARALLEL:

all: configure
	@$(compile)

configure:
	@cmake -S . -B $(BUILD) -DJOULEMARK_DATA=$(abspath $(DATA)) $(CMAKE_FLAGS) >/dev/null

deps:
	@sh scripts/install-dependencies.sh

demo: configure
	@echo "Building..."
	@$(compile) --target joulemark_command joulemark-sim example_nbody >/dev/null
	@sh scripts/demo.sh $(BUILD)

test: all
	@cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)

lint: configure
	@sh scripts/lint.sh $(BUILD) $(JOBS)

abi: configure
	@$(compile) --target installed >/dev/null
	@sh scripts/abi.sh $(BUILD) $(ABI)

fuzz:
	@cmake -S . -B $(BUILD)/fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
		-DJOULEMARK_FORTRAN=OFF -DJOULEMARK_SANITIZE=address,undefined -DJOULEMARK_FUZZ=ON >/dev/null
	@$(compile:$(BUILD)=$(BUILD)/fuzz) --target fuzzers >/dev/null
	@for fuzzer in $(BUILD)/fuzz/tests/fuzz/fuzz_*; do echo $$fuzzer; \
		sh tests/fuzz/run.sh $$fuzzer -max_total_time=$(FUZZ_SECONDS) || exit; done

bench: configure
	@$(compile) --target benchmarks >/dev/null
	@sh bench/speed.sh $(BUILD)

bench-accuracy: configure
	@$(compile) --target benchmarks >/dev/null
	@sh bench/accuracy.sh $(BUILD) $(DATA)

check-gpu: configure
	@$(compile) --target check_gpu >/dev/null
	@$(BUILD)/check-gpu/check-gpu $(BUILD)/check-gpu/recordings; sensor=$$?; [ $$sensor != 2 ] && \
	python3 -B tools/check-gpu/tracing.py $(BUILD) $(BUILD)/check-gpu/tracing \
		$(BUILD)/check-gpu/recordings && exit $$sensor

# Only some shells expand the ~ of PREFIX=~/.local.
install: configure
	@$(compile) --target installed
	@prefix="$(PREFIX)"; case $$prefix in "~"*) prefix=$$HOME$${prefix#"~"};; esac; \
		cmake --install $(BUILD) --prefix "$$prefix"
	@[ -n "$(DESTDIR)" ] || sh packaging/advise.sh $(BUILD)/install_manifest.txt

dist:
	@CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) sh packaging/dist.sh "$(BUILD)/dist" "$(DIST)" $(TOOLCHAIN)

clean:
	rm -rf $(BUILD)
