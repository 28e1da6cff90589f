# Installing and packaging. Included by the Makefile.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DIST ?= dist
LDCONFIG ?= ldconfig

to = "$(DESTDIR)$(PREFIX)/$(1)"
to_lib = "$(DESTDIR)$(LIBDIR)/$(1)"
# $(call put,MODE,FILES,FOLDER[,NAME]) keeps to what both GNU's and BSD's install have.
put = $(call brief,PUT,$(subst ",,$(3))$(4:%=/%))umask 022 && mkdir -p $(3) && install -m $(1) $(2) $(3)/$(4)
# Only root can refresh the loader's cache, and a staged tree is not in it.
REFRESH_LOADER = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ] && command -v $(LDCONFIG) >/dev/null; \
    then $(LDCONFIG); fi

$(BUILD)/earlytok.1: $(BUILD)/earlytok
	$(call brief,GEN,$@)$< help man >$@

$(BUILD)/earlytok.bash: $(BUILD)/earlytok
	$(call brief,GEN,$@)$< help bash >$@

install: all ## Install under PREFIX (/usr/local), staged in DESTDIR
	$(call put,755,$(BUILD)/earlytok,$(call to,bin))
	$(call put,644,$(BUILD)/libearlytok.a,"$(DESTDIR)$(LIBDIR)")
	$(QUIET)install -m 644 $(BUILD)/$(LIBRARY) $(call to_lib,$(VERSIONED_LIBRARY))
	$(QUIET)ln -sf $(VERSIONED_LIBRARY) $(call to_lib,$(SONAME))
	$(QUIET)ln -sf $(SONAME) $(call to_lib,$(LIBRARY))
	$(call put,644,packaging/earlytok.pc.in,$(call to_lib,pkgconfig),earlytok.pc)
	$(QUIET)sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
	    -e 's|@LIBS@|$(strip $(USERS_LINK_FLAGS) -learlytok)|' -e 's|@PRIVATE_LIBS@|$(strip $(LIBS))|' \
	    packaging/earlytok.pc.in >$(call to_lib,pkgconfig/earlytok.pc)
	$(call put,644,include/earlytok/*.h,$(call to,include/earlytok))
	$(call put,644,$(BUILD)/earlytok.1,$(call to,share/man/man1))
	$(call put,644,$(BUILD)/earlytok.bash,$(call to,share/bash-completion/completions),earlytok)
	$(call put,644,schema/earlytok.schema.json,$(call to,share/earlytok))
	$(call put,644,data/README.md,$(call to,share/earlytok/data))
	$(call put,644,data/paper/*,$(call to,share/earlytok/data/paper))
	$(call put,644,LICENSE docs/*.md examples/*.c,$(call to,share/doc/earlytok))
	$(call put,644,docs/pictures/*,$(call to,share/doc/earlytok/pictures))
	@$(REFRESH_LOADER)

uninstall: ## Remove what install put there
	rm -f $(call to,bin/earlytok) $(call to,share/man/man1/earlytok.1) \
	    $(call to,share/bash-completion/completions/earlytok) $(call to_lib,pkgconfig/earlytok.pc) \
	    $(call to_lib,libearlytok.a) $(call to_lib,$(LIBRARY)) $(call to_lib,$(SONAME)) \
	    $(call to_lib,$(VERSIONED_LIBRARY))
	rm -rf $(call to,include/earlytok) $(call to,share/earlytok) $(call to,share/doc/earlytok)
	@$(REFRESH_LOADER)

deb: all ## Build dist/earlytok_VERSION_ARCH.deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(BUILD)/deb $(VERSION) $(DIST)

dist: ## Pack the last commit as dist/earlytok-VERSION.tar.gz
	@mkdir -p $(DIST)
	git archive --prefix=earlytok-$(VERSION)/ -o $(DIST)/earlytok-$(VERSION).tar.gz HEAD

.PHONY: install uninstall deb dist
