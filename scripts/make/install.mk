BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man

manual_path = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)

.PHONY: install uninstall

install: all
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(TOOLS)
	$(foreach page,$(MANUALS),install -D -m 644 $(page) "$(call manual_path,$(page))" &&) :

uninstall:
	rm -f $(foreach tool,$(TOOLS),"$(DESTDIR)$(BINDIR)/$(notdir $(tool))") \
		$(foreach page,$(MANUALS),"$(call manual_path,$(page))")
