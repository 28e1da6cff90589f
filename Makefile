BUILD ?= build
CFLAGS ?= -O3 -g
CXXFLAGS ?= $(CFLAGS)

PACKAGES := hdf5 gsl simdjson libzip libdeflate libzstd zlib liblzf libxxhash nettle
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
# Contraction into fused multiply-adds would give different bits on different processors.
COMMON := $(WARNINGS) -fPIC -fvisibility=hidden -ffp-contract=off -pthread -MMD -MP
INCLUDES := -D_GNU_SOURCE -Iinclude -Isrc $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lcsv -lstdc++ -lm -pthread

LIB_SOURCES := $(filter-out src/cli/% src/python/%,$(wildcard src/*/*.c src/*/*.cpp src/*/*/*.c src/*/*/*.cpp))
LIB_OBJECTS := $(LIB_SOURCES:%=$(BUILD)/%.o)
SUPPORT_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

all: $(BUILD)/libearlytok.a

$(BUILD)/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(COMMON) $(INCLUDES) -Itests $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

$(BUILD)/libearlytok.a: $(LIB_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/support.a: $(SUPPORT_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.c.o $(BUILD)/tests/support.a $(BUILD)/libearlytok.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@

test: $(UNIT_TESTS)
	set -e; for test in $^; do $$test; done

.PHONY: all test
.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
