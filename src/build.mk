# The library and the command. Included by the Makefile.

BUILD ?= build
CFLAGS ?= -O3 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config

VERSION := $(shell sed -n 's/^.define ET_VERSION "\(.*\)"/\1/p' include/earlytok/base.h)
include packaging/system.mk

# Goals such as clean need no libraries, so these are looked up at their first use.
once = $(eval $(1) := $$(shell $(2) || echo FAILED))$(call unless_failed,$($(1)))
unless_failed = $(if $(filter FAILED,$(1)),$(error Cannot find the libraries; run `make setup` first),$(1))
PACKAGES := gsl simdjson libzip libdeflate libisal libzstd $(SYSTEM_PACKAGES) libxxhash nettle
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags hdf5 $(PACKAGES))
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,$(PKG_CONFIG) --libs $(PACKAGES))
HDF5_shared = $(call once,HDF5_shared,$(PKG_CONFIG) --libs hdf5)
HDF5_static = $(call once,HDF5_static,packaging/static-hdf5 $(HDF5_shared))

# Debian's shared HDF5 loads some thirty libraries for its S3 driver, which takes longer than most runs do.
HDF5_LINK ?= static

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
# Contraction into fused multiply-adds would give different bits on different processors.
CODE := -fPIC -fvisibility=hidden -ffp-contract=off -pthread
# Only POSIX is declared, so a call that is particular to one system has to go through base/system.h.
PUBLIC_INCLUDES = -D_XOPEN_SOURCE=700 -Iinclude $(patsubst -I%,-isystem %,$(PACKAGE_CFLAGS)) $(SYSTEM_INCLUDES)
INCLUDES = $(PUBLIC_INCLUDES) -Isrc -Itests
OTHER_LIBS = $(PACKAGE_LIBS) $(SYSTEM_LIBS) -lm -pthread
LIBS = $(HDF5_shared) $(OTHER_LIBS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $(DROP_UNUSED_LIBS)

SOURCES := $(sort $(wildcard src/*/*.c src/*/*.cpp src/*/*/*.c src/*/*/*.cpp))
LIB_SOURCES := $(filter-out src/cli/% src/python/%,$(SOURCES))
LIB_OBJECTS := $(LIB_SOURCES:%=$(BUILD)/%.o)
CLI_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))

# The baseline and the candidate, the runs that measure their split in both orders, and the candidate sliding.
DEMO_DUMPS := $(addprefix data/novels/,sinusoidal_512_seed0_w512.h5,name=sinusoidal alibi_512_seed0_w3072.h5,name=ALiBi \
    alibi_512_seed0_w512.h5,name=ALiBi-window-512 alibi_512_seed0_w512_s1.h5 sinusoidal_512_seed0_w512_s1.h5 \
    alibi_512_seed0_w3072_s384.h5)

# Put before a command, this prints a short line in its place. V=1 shows the command, and make -s neither.
IS_SILENT = $(findstring s,$(filter-out --%,$(MFLAGS)))
QUIET = $(if $(filter 1,$(V)),,@)
brief = $(if $(QUIET),@$(if $(IS_SILENT),,printf '%-5s%s\n' $(1) '$(2)';))

all: $(addprefix $(BUILD)/,earlytok libearlytok.a $(LIBRARY) python/libearlytok.so earlytok.1 earlytok.bash) ## Build into build/

demo: $(BUILD)/earlytok ## Write the ALiBi-against-sinusoidal report to build/demo/
	$< compare $(DEMO_DUMPS)
	$< report $(DEMO_DUMPS) -o $(BUILD)/demo

docs: $(BUILD)/earlytok ## Rewrite docs/commands.md from the table of commands
	$< help markdown >docs/commands.md

clean: ## Remove build/
	rm -rf $(BUILD)

# Succeeds where setup has nothing to add to what is installed already, as by a cluster's modules.
find-libraries:
	$(PKG_CONFIG) --print-errors --exists hdf5 $(PACKAGES)
	$(CXX) $(PUBLIC_INCLUDES) $(CPPFLAGS) -E -include csv.h -include fast_float/fast_float.h -x c++ /dev/null >/dev/null

# The command sees the public headers only.
$(CLI_OBJECTS): INCLUDES = $(PUBLIC_INCLUDES)

$(BUILD)/%.c.o: %.c $(CONDA_STAMP)
	@mkdir -p $(@D)
	$(call brief,CC,$<)$(CC) -std=c11 $(WARNINGS) -Werror=implicit-function-declaration $(CODE) $(INCLUDES) \
	    $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# NDEBUG, since the libraries behind the shims would otherwise abort.
$(BUILD)/%.cpp.o: %.cpp $(CONDA_STAMP)
	@mkdir -p $(@D)
	$(call brief,CXX,$<)$(CXX) -std=c++17 -DNDEBUG $(WARNINGS) $(CODE) $(INCLUDES) \
	    $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libearlytok.a: $(LIB_OBJECTS)
$(BUILD)/libearlytok.a $(BUILD)/tests/support.a:
	@mkdir -p $(@D)
	$(call brief,AR,$@)rm -f $@ && $(AR) rcs $@ $^

# Hidden visibility misses functions chosen at run time, and what the C++ shims instantiate.
$(BUILD)/exports.map: $(wildcard include/earlytok/*.h)
	@mkdir -p $(@D)
	$(call brief,GEN,$@){ echo '{ global:'; sed -n 's/^ET_API .*[ *]\(et_[a-z0-9_]*\)[(;].*/\1;/p' $^; echo 'local: *; };'; } >$@

$(BUILD)/$(LIBRARY): $(LIB_OBJECTS) $(BUILD)/exports.map
	$(call brief,LINK,$@)$(LINK) -shared $(SET_SONAME) $(call export_only,$(BUILD)/exports.map) \
	    $(LIB_OBJECTS) $(LIBS) -o $@
	$(QUIET)ln -sf $(LIBRARY) $(BUILD)/$(SONAME)

# The Python package's copy of the library also holds the command, which it runs for Parquet and Arrow.
# Like Python's own extensions, it ends in .so on macOS too. native.py calls H5dont_atexit, which lies inside it
# where HDF5 is linked statically.
$(BUILD)/python/libearlytok.so: $(CLI_OBJECTS) $(LIB_OBJECTS) $(BUILD)/exports.map
	@mkdir -p $(@D) && sed 's/global:/& main; H5dont_atexit*;/' $(BUILD)/exports.map >$(@D)/exports.map
	$(call brief,LINK,$@)$(LINK) -shared $(call export_only,$(@D)/exports.map) $(filter %.o,$^) $(LIBS) -o $@

$(BUILD)/earlytok: $(CLI_OBJECTS) $(BUILD)/libearlytok.a
	$(call brief,LINK,$@)$(LINK) $^ $(HDF5_$(HDF5_LINK)) $(OTHER_LIBS) -o $@

-include $(shell find $(BUILD)/src $(BUILD)/tests -name '*.d' 2>/dev/null)

.PHONY: all demo docs clean find-libraries
.DELETE_ON_ERROR:
