# Installing, and the source and Debian packages.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

VERSION := $(shell sed -n 's/^.define TL_VERSION "\(.*\)"/\1/p' libcommon/base/options.h)
BATCH := $(DESTDIR)$(DATADIR)/tracelines
BASH_COMPLETIONS := $(DESTDIR)$(DATADIR)/bash-completion/completions
ZSH_COMPLETION := $(DESTDIR)$(DATADIR)/zsh/vendor-completions/_tracelines
manual_path = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)

.PHONY: install uninstall dist deb

install: all
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(TOOLS)
	install -D -m 755 -t "$(BATCH)" scripts/report-step
	install -m 644 -t "$(BATCH)" scripts/report.mk scripts/report-plan.bash
	install -D -m 644 scripts/completions/_tracelines "$(ZSH_COMPLETION)"
	@$(foreach tool,$(notdir $(TOOLS)),install -D -m 644 scripts/completions/tracelines.bash "$(BASH_COMPLETIONS)/$(tool)" &&) :
	@$(foreach page,$(MANUALS),install -D -m 644 $(page) "$(call manual_path,$(page))" &&) :

uninstall:
	@rm -f $(foreach tool,$(notdir $(TOOLS)),"$(DESTDIR)$(BINDIR)/$(tool)" "$(BASH_COMPLETIONS)/$(tool)") \
		$(foreach page,$(MANUALS),"$(call manual_path,$(page))") "$(ZSH_COMPLETION)" \
		"$(BATCH)/report-step" "$(BATCH)/report.mk" "$(BATCH)/report-plan.bash"
	@[ ! -d "$(BATCH)" ] || rmdir --ignore-fail-on-non-empty "$(BATCH)"

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/tracelines-$(VERSION).tar.gz --transform 's,^,tracelines-$(VERSION)/,S' \
		--sort=name --owner=0 --group=0 --exclude=node_modules --exclude=__pycache__ --exclude=target \
		Makefile *.md .ci .clang-format .clang-tidy .gitignore formats libcommon man scripts tests tools

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/root
	scripts/make-deb $(BUILD) $(VERSION)
