# Tests, linters and the benchmark. Included by the Makefile.

comma := ,
SUPPORT_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
RUN_UNIT_TESTS := $(patsubst tests/unit/%.c,unit/%,$(wildcard tests/unit/*.c))
C_FILES := $(SOURCES) $(wildcard tests/*/*.c analyses/*/*.c examples/*.c packaging/*/*.c)
HEADERS := $(wildcard include/*/*.h src/*/*.h src/*/*/*.h tests/*/*.h)
SHELL_SCRIPTS := .ci/run $(addprefix packaging/,clean-root conda cross-macos find-conda libcsv make-deb setup static-hdf5) \
    $(addprefix packaging/wheel/,build-library fetch-sources old-root)

# Python packages go into .venv, a set at a time, unless PYTHON names an interpreter that has them.
VENV := .venv
ifeq ($(origin PYTHON),command line)
python_for =
else
PYTHON := $(VENV)/bin/python
python_for = $(VENV)/$(1).installed
endif

$(VENV)/pyvenv.cfg:
	python3 -m venv $(VENV)

# Two runs of pip in one environment would corrupt it. macOS has no flock.
$(VENV)/%.installed: packaging/requirements/%.txt | $(VENV)/pyvenv.cfg
	$(if $(shell command -v flock || true),flock $(VENV)) $(VENV)/bin/python -m pip install --quiet -r $<
	touch $@

RUN_PYTHON = EARLYTOK="$(abspath $(BUILD))/earlytok" EARLYTOK_LIBRARY="$(abspath $(BUILD))/python/libearlytok.so" \
    PYTHONPATH="$(CURDIR)/src/python" $(PYTHON)
PYTEST = $(RUN_PYTHON) -m pytest -q $(PYTEST_FLAGS)

$(BUILD)/tests/support.a: $(SUPPORT_OBJECTS)

$(UNIT_TESTS): %: %.c.o $(BUILD)/tests/support.a $(BUILD)/libearlytok.a
	$(call brief,LINK,$@)$(LINK) $^ -lcmocka $(LIBS) -o $@

$(RUN_UNIT_TESTS): unit/%: $(BUILD)/tests/unit/%
	$<

unit: $(RUN_UNIT_TESTS) ## Only the cmocka tests; unit/NAME runs one program

test: unit all $(call python_for,test) ## The tests of the library, the command and the Python package
	$(PYTEST) $(wildcard tests/cli tests/python tests/install tests/tools)

test-packages: $(call python_for,test) ## Follow docs/install.md for the .deb, the tarball and pip, and run each
	$(PYTEST) tests/packages

test-models: all $(call python_for,models) ## Agreement with other tools on real models; needs torch
	$(PYTEST) tests/models

tutorial-pictures: all $(call python_for,models) ## Follow the tutorial, and rewrite its pictures; needs Chromium
	$(RUN_PYTHON) tests/tutorial.py

test-bench: all $(call python_for,bench) ## The benchmark's peers give earlytok's answers, on tiny inputs
	$(PYTEST) tests/benchmark

bench: all $(call python_for,bench) ## The benchmark against numpy, Polars and DuckDB
	$(RUN_PYTHON) -m analyses.benchmark $(BENCH_FLAGS)

cross-macos: $(call python_for,macos) ## Compile and link for macOS with zig; needs micromamba, mamba or conda
	+packaging/cross-macos $(BUILD)/macos $(PYTHON) -m ziglang

NATIVE_TESTS = tests/cli

# A sanitiser's own exit status, 1, would pass for a failed gate.
sanitized = ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
    TSAN_OPTIONS=exitcode=99:halt_on_error=1 EARLYTOK_SANITIZED=$@ \
    $(MAKE) BUILD=$(BUILD)/$@ CFLAGS='-O1 -g1 -fsanitize=$(1) -fno-sanitize-recover=all $(2)' test-native

sanitize: $(call python_for,test) ## The C tests again under ASan and UBSan, on the paths for plain POSIX
	+$(call sanitized,address$(comma)undefined$(comma)float-cast-overflow,-DET_PORTABLE)

tsan: $(call python_for,test) ## The C tests again under ThreadSanitizer
	+$(call sanitized,thread)

test-native: unit $(BUILD)/earlytok $(call python_for,test)
	$(PYTEST) $(NATIVE_TESTS)

lint: lint-layers lint-style lint-python $(C_FILES:%=tidy/%) ## Every linter; tidy/FILE runs clang-tidy on one file

lint-layers: ## Check that includes go one way
	python3 tests/layers.py

lint-style:
	clang-format --dry-run -Werror $(C_FILES) $(HEADERS)
	shellcheck $(SHELL_SCRIPTS)

lint-python: $(call python_for,lint)
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

# The most states that the static analyzer visits in a function, which sets lint's time. This is clang's default.
ANALYZER_NODES = 225000

$(C_FILES:%=tidy/%): tidy/%: %
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- -std=$(if $(filter %.c,$<),c11,c++17) $(WARNINGS) $(INCLUDES) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

format: $(call python_for,lint) ## Reformat C and Python
	clang-format -i $(C_FILES) $(HEADERS)
	$(PYTHON) -m ruff format

.PHONY: unit test test-native test-packages test-models tutorial-pictures test-bench bench cross-macos sanitize tsan lint \
    lint-layers lint-style lint-python format $(RUN_UNIT_TESTS) $(C_FILES:%=tidy/%)
-include tests/fuzz/fuzz.mk
