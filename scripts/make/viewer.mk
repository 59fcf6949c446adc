# The viewer: embedded into tl-render-html at build time. npm is needed only to test and lint it.

VIEWER_SOURCES := $(sort $(shell find tools/viewer -type f))
BROWSER_TOOLS := tests/browser/node_modules/.bin

.PHONY: lint-viewer format-viewer screenshots

$(BUILD)/generated/viewer.html: scripts/bundle-viewer $(VIEWER_SOURCES)
	@mkdir -p $(@D)
	scripts/bundle-viewer tools/viewer >$@

$(BUILD)/generated/viewer.inc: $(BUILD)/generated/viewer.html
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/formats/html/page.o: $(BUILD)/generated/viewer.inc

tests/browser/node_modules/.package-lock.json: tests/browser/package-lock.json
	cd tests/browser && npm ci --no-audit --no-fund

test bench lint-viewer format-viewer screenshots: tests/browser/node_modules/.package-lock.json

lint: lint-viewer
format: format-viewer

VIEWER_SCRIPTS = $(filter %.js %.css,$(VIEWER_SOURCES)) $(wildcard tests/browser/*.js scripts/bench/*.mjs)

lint-viewer:
	$(BROWSER_TOOLS)/tsc -p tests/browser
	$(BROWSER_TOOLS)/eslint --config tests/browser/eslint.config.js $(filter-out %.css,$(VIEWER_SCRIPTS))
	$(BROWSER_TOOLS)/prettier --config tests/browser/package.json --log-level warn --check $(VIEWER_SCRIPTS)

format-viewer:
	$(BROWSER_TOOLS)/prettier --config tests/browser/package.json --log-level warn --write $(VIEWER_SCRIPTS)

# The pictures in the README.
screenshots: all
	PATH="$(abspath $(BUILD)/bin):$$PATH" node tests/browser/screenshots.js man/images
