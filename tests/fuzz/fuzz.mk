# A libFuzzer target for each folder of seeds: tests/fuzz/seeds/NAME drives et_NAME_format.
# Its entry is tests/fuzz/NAME.c, or else reader.c.

FUZZ_SECONDS ?= 300
FUZZ_CC ?= clang
FUZZ_CXX ?= clang++
FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_FLAGS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_TARGETS = $(addprefix fuzz-,$(notdir $(wildcard tests/fuzz/seeds/*)))
FUZZ_SOURCES = $(filter src/base/% src/io/% src/formats/% src/scores/%,$(LIB_SOURCES)) \
    tests/support/arrow_streams.c tests/support/reading.c tests/fuzz/check.c

fuzz: $(FUZZ_TARGETS) ## Fuzz each parser for FUZZ_SECONDS under ASan and UBSan; fuzz-NAME runs one

$(FUZZ_TARGETS): fuzz-%: $(FUZZ_BUILD)/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=8192 -len_control=10 -artifact_prefix=$<- \
	    $<.corpus tests/fuzz/seeds/$*

$(FUZZ_BUILD)/readers.a: $(FUZZ_SOURCES) $(wildcard include/*/*.h src/*/*.h src/*/*/*.h)
	$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CXX='$(FUZZ_CXX)' \
	    CFLAGS='$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link' CXXFLAGS='$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link' \
	    $(FUZZ_SOURCES:%=$(FUZZ_BUILD)/%.o)
	rm -f $@ && $(AR) rcs $@ $(FUZZ_SOURCES:%=$(FUZZ_BUILD)/%.o)

$(FUZZ_TARGETS:fuzz-%=$(FUZZ_BUILD)/%): $(FUZZ_BUILD)/%: $(wildcard tests/fuzz/*.c) $(FUZZ_BUILD)/readers.a
	$(FUZZ_CC) -std=c11 $(WARNINGS) $(FUZZ_FLAGS) -fsanitize=fuzzer -fsanitize-link-c++-runtime $(INCLUDES) \
	    -DFORMAT=et_$*_format $(firstword $(wildcard tests/fuzz/$*.c) tests/fuzz/reader.c) $(FUZZ_BUILD)/readers.a $(LIBS) -o $@

.PHONY: fuzz $(FUZZ_TARGETS)
