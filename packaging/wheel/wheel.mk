# The Python wheel for any Linux, which docs/wheel.md describes. Included by the Makefile.

WHEEL_ARCH ?= $(shell uname -m)
# The compilers and libraries, which take minutes to build and do not depend on earlytok's sources.
WHEEL_CACHE ?= $(BUILD)/manylinux

# Debian's names for the source packages. The slowest come first, so that they are built side by side.
WHEEL_LIBRARIES := gsl hdf5 fast-float libaec libcsv libdeflate libisal liblzf libzip libzstd nettle simdjson xxhash zlib
WHEEL_GLIBC := 2.17
WHEEL_GCC := 14.3

wheel_sources := $(abspath $(WHEEL_CACHE))/sources
wheel_folder := $(abspath $(WHEEL_CACHE))/$(WHEEL_ARCH)
wheel_prefix := $(wheel_folder)/prefix
wheel_tools := $(wheel_folder)/compilers/bin/$(WHEEL_ARCH)-conda-linux-gnu
wheel_build := $(BUILD)/wheel-$(WHEEL_ARCH)
conda_platform := linux-$(WHEEL_ARCH:x86_64=64)

$(wheel_sources).done:
	$(call brief,GET,sources)packaging/wheel/fetch-sources $(wheel_sources) $(WHEEL_LIBRARIES)
	@touch $@

# conda's specs file would have every program search the compilers' folder for libraries.
# The C++ library goes into the prefix as an archive, where the linker finds it before the shared one.
$(wheel_folder)/compilers.done:
	$(call brief,GET,compilers)conda=$$(packaging/find-conda) && "$$conda" create --quiet --yes \
	    --override-channels --channel conda-forge --prefix $(wheel_folder)/compilers \
	    gxx_impl_$(conda_platform)=$(WHEEL_GCC) sysroot_$(conda_platform)=$(WHEEL_GLIBC)
	$(QUIET)rm -f $(wheel_folder)/compilers/lib/gcc/*/*/specs
	$(QUIET)install -Dm644 "$$($(wheel_tools)-g++ -print-file-name=libstdc++.a)" -t $(wheel_prefix)/lib
	$(QUIET)install -Dm644 $(wheel_folder)/compilers/share/licenses/gcc/* LICENSE -t $(wheel_prefix)/licenses/gcc
	@touch $@

$(wheel_folder)/%.built: $(wheel_sources).done $(wheel_folder)/compilers.done
	$(call brief,LIB,$*)packaging/wheel/build-library $(wheel_sources)/$* $(WHEEL_ARCH) $(wheel_folder) \
	    >$(@:.built=.log) 2>&1 || { tail -n 20 $(@:.built=.log); echo "See $(@:.built=.log)"; exit 1; }
	@touch $@

$(wheel_folder)/hdf5.built: $(wheel_folder)/libaec.built $(wheel_folder)/zlib.built
$(wheel_folder)/libzip.built: $(wheel_folder)/zlib.built

# The prefix holds archives only, so pkg-config's flags link everything statically. The tests read the linker's maps.
# Old glibc's headers would put macros in place of string functions, which the compiler does better by itself.
WHEEL_SETTINGS = BUILD=$(wheel_build) CC=$(wheel_tools)-gcc CXX=$(wheel_tools)-g++ AR=$(wheel_tools)-ar \
    CFLAGS=-O3 CXXFLAGS=-O3 CPPFLAGS='-D__NO_STRING_INLINES -isystem packaging/wheel/include' \
    LDFLAGS='-static-libgcc -Wl,-z,defs,-Map=%.map' HDF5_LINK=shared \
    PKG_CONFIG='env PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$(wheel_prefix)/lib/pkgconfig pkg-config --static'

wheel: $(WHEEL_LIBRARIES:%=$(wheel_folder)/%.built) $(call python_for,wheel) ## Build a wheel in dist/ for any Linux with glibc
	@$(MAKE) $(WHEEL_SETTINGS) $(wheel_build)/earlytok $(wheel_build)/python/libearlytok.so
	$(QUIET)EARLYTOK_BUILT=$(wheel_build) EARLYTOK_PLATFORM=manylinux_$(subst .,_,$(WHEEL_GLIBC))_$(WHEEL_ARCH) \
	    EARLYTOK_LICENSES=$(wheel_prefix)/licenses STRIP=$(wheel_tools)-strip \
	    $(PYTHON) -m hatchling build --target wheel --directory $(DIST)

# The tests build in a clone of the last commit, which borrows this checkout's compilers and libraries.
test-wheel: $(BUILD)/earlytok $(call python_for,test) $(call python_for,wheel) ## Build the wheel, and run it on the oldest glibc
	WHEEL_ARCH=$(WHEEL_ARCH) WHEEL_CACHE=$(abspath $(WHEEL_CACHE)) $(PYTEST) tests/wheel

.PHONY: wheel test-wheel
