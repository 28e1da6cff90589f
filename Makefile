# `make help` lists the goals, and docs/architecture.md describes them.
#
# This file hands each goal to a second make, which has the rules and uses every core. The goals run one after
# another, so `make clean all` is safe, and `make setup demo` finds the libraries that setup has just installed.

ifeq ($(origin WITH_RULES),command line)

include src/build.mk packaging/install.mk
# Python's source package has neither tests nor studies.
-include tests/checks.mk analyses/studies.mk
-include packaging/wheel/wheel.mk

else

GOALS := $(or $(MAKECMDGOALS),all)
# Goals such as build/earlytok and unit/csv are independent, and share one turn.
PATHS := $(strip $(foreach goal,$(GOALS),$(if $(findstring /,$(goal)),$(goal))))
NAMES := $(sort $(filter-out setup help $(PATHS),$(GOALS)))

JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
# The caller's own -j wins. Before version 4.4, make shows it in recipes only.
SECOND_MAKE = $(if $(findstring j,$(MFLAGS)),,-j$(JOBS)) --no-print-directory WITH_RULES=yes

.DEFAULT_GOAL := all

setup: ## Install the packages that the other goals on the command line need
	@packaging/setup $(filter-out setup,$(GOALS))

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile src/*.mk $(wildcard packaging/*.mk packaging/*/*.mk \
	    tests/*.mk tests/*/*.mk analyses/*.mk) | awk -F'|' '{ printf "%-19s%s\n", $$1, $$2 }'

$(NAMES):
	@$(MAKE) $(SECOND_MAKE) $@

$(PATHS): paths
	@:

paths:
	@$(MAKE) $(SECOND_MAKE) $(PATHS)

.PHONY: $(GOALS) paths
.NOTPARALLEL:

endif
