# `make help` lists the targets. docs/development.md describes them.

BUILD ?= build
CFLAGS ?= -O3 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config

VERSION := $(shell sed -n 's/^.define ET_VERSION "\(.*\)"/\1/p' include/earlytok/base.h)
SONAME := libearlytok.so.$(firstword $(subst ., ,$(VERSION)))

# `make setup demo` starts on a machine with no libraries, so these are looked up at their first use.
once = $(eval $(1) := $$(shell $(2)))$($(1))
PACKAGES := gsl simdjson libzip libdeflate libisal libzstd zlib liblzf libxxhash nettle
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags hdf5 $(PACKAGES))
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,$(PKG_CONFIG) --libs $(PACKAGES))
HDF5_shared = $(call once,HDF5_shared,$(PKG_CONFIG) --libs hdf5)
HDF5_static = $(call once,HDF5_static,packaging/static-hdf5 $(HDF5_shared))

# Debian's shared HDF5 loads some thirty libraries for its S3 driver, which takes longer than most runs do.
HDF5_LINK ?= static

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
# Contraction into fused multiply-adds would give different bits on different processors.
CODE := -fPIC -fvisibility=hidden -ffp-contract=off -pthread
PUBLIC_INCLUDES = -D_GNU_SOURCE -Iinclude $(patsubst -I%,-isystem %,$(PACKAGE_CFLAGS))
INCLUDES = $(PUBLIC_INCLUDES) -Isrc -Itests
OTHER_LIBS = $(PACKAGE_LIBS) -lcsv -lstdc++ -lm -pthread
LIBS = $(HDF5_shared) $(OTHER_LIBS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

SOURCES := $(sort $(wildcard src/*/*.c src/*/*.cpp src/*/*/*.c src/*/*/*.cpp))
LIB_SOURCES := $(filter-out src/cli/% src/python/%,$(SOURCES))
LIB_OBJECTS := $(LIB_SOURCES:%=$(BUILD)/%.o)
CLI_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))
SUPPORT_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

all: $(BUILD)/earlytok

# The command sees the public headers only.
$(CLI_OBJECTS): INCLUDES = $(PUBLIC_INCLUDES)

$(BUILD)/%.c.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(WARNINGS) $(CODE) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.cpp.o: %.cpp | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(WARNINGS) $(CODE) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libearlytok.a: $(LIB_OBJECTS)
$(BUILD)/tests/support.a: $(SUPPORT_OBJECTS)
$(BUILD)/libearlytok.a $(BUILD)/tests/support.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libearlytok.so: $(LIB_OBJECTS) packaging/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=packaging/exports.map $(LIB_OBJECTS) $(LIBS) -o $@
	ln -sf libearlytok.so $(BUILD)/$(SONAME)

$(BUILD)/earlytok: $(CLI_OBJECTS) $(BUILD)/libearlytok.a
	$(LINK) $(filter-out %/pending.c.o,$^) $(filter %/pending.c.o,$^) $(HDF5_$(HDF5_LINK)) $(OTHER_LIBS) \
	    -o $@

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.c.o $(BUILD)/tests/support.a $(BUILD)/libearlytok.a
	$(LINK) $^ -lcmocka $(LIBS) -o $@

test: $(UNIT_TESTS)
	set -e; for test in $^; do $$test; done

# `make tidy/src/core/text.c` checks one file.
tidy/%.c: %.c
	clang-tidy --quiet $< -- -std=c11 $(WARNINGS) $(INCLUDES)
tidy/%.cpp: %.cpp
	clang-tidy --quiet $< -- -std=c++17 $(WARNINGS) $(INCLUDES)

.PHONY: all test
.SECONDARY:
.DELETE_ON_ERROR:
-include $(wildcard tests/fuzz/fuzz.mk)
-include $(shell find $(BUILD)/src $(BUILD)/tests -name '*.d' 2>/dev/null)
