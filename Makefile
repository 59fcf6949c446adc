# tracelines. `make` builds into build/bin and installs nothing; see README.md.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := jansson libxxhash libisal libzstd sqlite3 libmicrohttpd
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -fwrapv -Wall -Wextra -Ilibcommon -Iformats \
	-I$(BUILD)/generated $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
# GCC clears and copies structs with `rep` instructions, which are slow to start; and on x86 it
# must be told that it may fetch a cache line for writing.
TUNING := $(foreach flag,-mstringop-strategy=libcall -mprfchw, \
	$(shell $(CC) -Werror $(flag) -E - </dev/null >/dev/null 2>&1 && echo $(flag)))
# Each tool loads only the libraries it calls, which keeps small traces quick.
PROJECT_LIBS = -pthread -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -ldl -lm

LINK = $(CC) $(CFLAGS) $(LDFLAGS) $^ $(PROJECT_LIBS) $(LDLIBS) -o $@

LIBRARY_SOURCES := $(sort $(shell find libcommon formats -name '*.c'))
TOOL_SOURCES := $(sort $(wildcard tools/*.c))
LIBRARY := $(BUILD)/libtracelines.a
TOOLS := $(TOOL_SOURCES:tools/%.c=$(BUILD)/bin/%) $(BUILD)/bin/tl-report
MANUALS := $(sort $(wildcard man/*.[157]))

.PHONY: all packages clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(TOOLS)

packages:
	@$(PKG_CONFIG) --exists --print-errors $(PACKAGES) || \
		{ echo "Run scripts/install-packages build, or install these yourself." >&2; exit 1; }

$(BUILD)/obj/%.o: %.c | packages
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(TUNING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bin/tl-report: scripts/tl-report
	install -D -m 755 $< $@

clean:
	rm -rf $(BUILD)

# Installing, testing, linting, benchmarks and the viewer each have a file of rules.
include $(sort $(wildcard scripts/make/*.mk))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
