# Installing and packaging. Included by the Makefile.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DIST ?= dist
LDCONFIG ?= ldconfig

to = "$(DESTDIR)$(PREFIX)/$(1)"
to_lib = "$(DESTDIR)$(LIBDIR)/$(1)"
# Only root can refresh the loader's cache, and a staged tree is not in it.
REFRESH_LOADER = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ] && command -v $(LDCONFIG) >/dev/null; \
    then $(LDCONFIG); fi

$(BUILD)/earlytok.1: $(BUILD)/earlytok
	$(call brief,GEN,$@)$< help man >$@

$(BUILD)/earlytok.bash: $(BUILD)/earlytok
	$(call brief,GEN,$@)$< help bash >$@

install: all ## Install under PREFIX (/usr/local), staged in DESTDIR
	install -D $(BUILD)/earlytok $(call to,bin/earlytok)
	install -Dm644 $(BUILD)/libearlytok.a $(call to_lib,libearlytok.a)
	install -Dm644 $(BUILD)/libearlytok.so $(call to_lib,libearlytok.so.$(VERSION))
	ln -sf libearlytok.so.$(VERSION) $(call to_lib,$(SONAME))
	ln -sf $(SONAME) $(call to_lib,libearlytok.so)
	install -Dm644 packaging/earlytok.pc.in $(call to_lib,pkgconfig/earlytok.pc)
	sed -i 's|@PREFIX@|$(PREFIX)|;s|@LIBDIR@|$(LIBDIR)|;s|@VERSION@|$(VERSION)|;s|@LIBS@|$(strip $(LIBS))|' \
	    $(call to_lib,pkgconfig/earlytok.pc)
	install -Dm644 include/earlytok/*.h -t $(call to,include/earlytok)
	install -Dm644 $(BUILD)/earlytok.1 $(call to,share/man/man1/earlytok.1)
	install -Dm644 $(BUILD)/earlytok.bash $(call to,share/bash-completion/completions/earlytok)
	install -Dm644 schema/earlytok.schema.json -t $(call to,share/earlytok)
	install -Dm644 data/README.md $(call to,share/earlytok/data/README.md)
	install -Dm644 data/paper/* -t $(call to,share/earlytok/data/paper)
	install -Dm644 LICENSE docs/*.md examples/*.c -t $(call to,share/doc/earlytok)
	install -Dm644 docs/pictures/* -t $(call to,share/doc/earlytok/pictures)
	@$(REFRESH_LOADER)

uninstall: ## Remove what install put there
	rm -f $(call to,bin/earlytok) $(call to,share/man/man1/earlytok.1) \
	    $(call to,share/bash-completion/completions/earlytok) $(call to_lib,pkgconfig/earlytok.pc) \
	    $(call to_lib,libearlytok.a) $(call to_lib,libearlytok.so) $(call to_lib,$(SONAME)) \
	    $(call to_lib,libearlytok.so.$(VERSION))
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
