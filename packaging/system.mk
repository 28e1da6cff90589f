# What differs between systems. Included by src/build.mk.

ifndef TARGET_SYSTEM
TARGET_SYSTEM := $(shell uname -s)
endif
MAJOR := $(firstword $(subst ., ,$(VERSION)))

ifeq ($(TARGET_SYSTEM),Darwin)

LIBRARY := libearlytok.dylib
SONAME := libearlytok.$(MAJOR).dylib
VERSIONED_LIBRARY := libearlytok.$(VERSION).dylib

# Homebrew's libcsv, fast_float and LZF have no pkg-config files, and the compiler may not search its folder.
HOMEBREW_PREFIX ?= $(call once,HOMEBREW_PREFIX,brew --prefix)
# Given _XOPEN_SOURCE alone, macOS hides parts of POSIX, such as O_NOFOLLOW.
SYSTEM_INCLUDES = -D_DARWIN_C_SOURCE -isystem $(HOMEBREW_PREFIX)/include
SYSTEM_LIBS = -L$(HOMEBREW_PREFIX)/lib -lcsv -llzf -lc++

# GSL leaves its BLAS to the program, and this linker would take that for unused.
DROP_UNUSED_LIBS :=
SET_SONAME := -Wl,-install_name,@rpath/$(SONAME)
# Programs find a library of that name only in the folders that they were linked with.
USERS_LINK_FLAGS := -Wl,-rpath,$${libdir}
# One library's symbols never replace another's here, so hidden visibility is enough.
export_only =

else

LIBRARY := libearlytok.so
SONAME := $(LIBRARY).$(MAJOR)
VERSIONED_LIBRARY := $(LIBRARY).$(VERSION)

SYSTEM_PACKAGES := liblzf
SYSTEM_LIBS := -lcsv -lstdc++

DROP_UNUSED_LIBS := -Wl,--as-needed
SET_SONAME := -Wl,-soname,$(SONAME)
export_only = -Wl,--version-script=$(1)

endif

# Without root, `make setup` leaves an environment in .conda/, whose compilers find its headers and libraries by
# themselves. It overrides what a cluster's modules have set, but not make's command line.
CONDA_STAMP := $(wildcard .conda/environment.yml)
ifdef CONDA_STAMP
export PATH := $(CURDIR)/.conda/bin:$(PATH)
CC := .conda/bin/gcc
CXX := .conda/bin/g++
AR := .conda/bin/gcc-ar
# Left to itself, this pkg-config looks under $PREFIX, or in whichever environment is active.
PKG_CONFIG := PKG_CONFIG_PATH=$(CURDIR)/.conda/lib/pkgconfig .conda/bin/pkg-config
endif
