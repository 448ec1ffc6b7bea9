# How the C code is built. The including makefile sets SRC (this folder), OUT and any WARNINGS.
#
# A folder that varies by platform has one subfolder for each variant, and this file picks them.
# With BACKEND=none, the result is a mixprof that only reads profiles.

CFLAGS ?= -O2 -g
BACKEND ?= linux

sources_in = $(patsubst $(SRC)/%,%,$(wildcard $(patsubst %,$(SRC)/%/*.c,$(1))))
objects_of = $(patsubst %.c,$(OUT)/obj/$(1)/%.o,$(2))

BASE_FLAGS = -std=gnu17 -D_GNU_SOURCE -I$(SRC) $(WARNINGS)
MIXPROF := $(OUT)/bin/mixprof
SUPPORT := $(OUT)/lib/mixprof/viewer.html
CORE_SOURCES := $(call sources_in,base os/posix os/linux profile report import export)
CLI_SOURCES := $(call sources_in,cli)

include $(SRC)/backend/$(BACKEND)/build.mk

CORE_OBJECTS := $(call objects_of,host,$(CORE_SOURCES))
CLI_OBJECTS := $(call objects_of,host,$(CLI_SOURCES))

$(MIXPROF): $(CORE_OBJECTS) $(CLI_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(HOST_LIBS)

$(OUT)/lib/mixprof/viewer.html: $(wildcard $(SRC)/viewer/*)
	@mkdir -p $(@D)
	sh $(SRC)/viewer/bundle $(SRC)/viewer >$@

$(OUT)/obj/host/%.o: $(SRC)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(HOST_FLAGS) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(CORE_OBJECTS) $(CLI_OBJECTS) $(GUEST_OBJECTS))
