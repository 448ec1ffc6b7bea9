# How the C code is built. The including makefile sets SRC (this folder), OUT and any WARNINGS.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
PACKAGES := libdw libelf capstone sqlite3 zlib

BASE_FLAGS = -std=gnu17 -D_GNU_SOURCE -I$(SRC) $(WARNINGS)
HOST_FLAGS = $(BASE_FLAGS) $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
HOST_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -l:libstdc++.so.6 -lpthread -ldl -lm

# The agent is a guest: it links libc alone, exports a listed set of symbols, and never enters the
# dynamic linker from a signal handler, whether to bind a symbol or to allocate a TLS block.
# Fortified longjmp would refuse its jumps between stacks.
AGENT_FLAGS = $(BASE_FLAGS) -fPIC -fvisibility=hidden -ftls-model=initial-exec -U_FORTIFY_SOURCE
AGENT_LIBS = -shared -Wl,-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions,--as-needed -ldl -lpthread

sources_in = $(patsubst $(SRC)/%,%,$(wildcard $(patsubst %,$(SRC)/%/*.c,$(1))))
AGENT_SOURCES := $(call sources_in,stack wire agent)
PLUGIN_SOURCES := $(call sources_in,plugins/*)
CORE_SOURCES := $(call sources_in,base stack wire profile symbols report formats record attach \
	foreign)
DROP_IN_SOURCES := $(call sources_in,gperftools)
CLI_SOURCES := $(call sources_in,cli)

AGENT_OBJECTS := $(AGENT_SOURCES:%.c=$(OUT)/obj/agent/%.o)
PLUGIN_OBJECTS := $(PLUGIN_SOURCES:%.c=$(OUT)/obj/agent/%.o)
DROP_IN_OBJECTS := $(DROP_IN_SOURCES:%.c=$(OUT)/obj/agent/%.o)
CORE_OBJECTS := $(CORE_SOURCES:%.c=$(OUT)/obj/host/%.o)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(OUT)/obj/host/%.o)

MIXPROF := $(OUT)/bin/mixprof
SUPPORT := $(addprefix $(OUT)/lib/mixprof/,libmixprof-agent.so libmixprof-memory.so \
	libmixprof-count.so keep-source.R viewer.html gperftools/libprofiler.so.0 \
	gperftools/libprofiler.so gperftools/include/gperftools/profiler.h)

$(MIXPROF): $(CORE_OBJECTS) $(CLI_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(HOST_LIBS)

$(OUT)/lib/mixprof/libmixprof-agent.so: $(AGENT_OBJECTS) $(SRC)/agent/exports.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(AGENT_OBJECTS) $(AGENT_LIBS) \
		-Wl,--version-script=$(SRC)/agent/exports.map

$(OUT)/lib/mixprof/libmixprof-memory.so: $(filter $(OUT)/obj/agent/plugins/memory/%,$(PLUGIN_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LIBS) -lm

$(OUT)/lib/mixprof/libmixprof-count.so: $(filter $(OUT)/obj/agent/plugins/count/%,$(PLUGIN_OBJECTS)) \
		$(addprefix $(OUT)/obj/agent/,wire/channel.o wire/patience.o wire/shared_file.o stack/module.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LIBS)

$(OUT)/lib/mixprof/gperftools/libprofiler.so.0: $(DROP_IN_OBJECTS) $(SRC)/gperftools/exports.map \
		$(patsubst %,$(OUT)/obj/agent/%.o,wire/channel wire/patience $(addprefix stack/,cfi machine module step unwind))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(AGENT_LIBS) \
		-Wl,-soname,$(@F),--version-script=$(SRC)/gperftools/exports.map

# A copy, since R installs no links.
$(OUT)/lib/mixprof/gperftools/libprofiler.so: $(OUT)/lib/mixprof/gperftools/libprofiler.so.0
	rm -f $@ && cp $< $@

$(OUT)/lib/mixprof/gperftools/include/%.h: $(SRC)/%.h
	@mkdir -p $(@D)
	cp $< $@

$(OUT)/lib/mixprof/%.R: $(SRC)/agent/%.R
	@mkdir -p $(@D)
	cp $< $@

$(OUT)/lib/mixprof/viewer.html: $(wildcard $(SRC)/viewer/*)
	@mkdir -p $(@D)
	sh $(SRC)/viewer/bundle $(SRC)/viewer >$@

$(OUT)/obj/host/%.o: $(SRC)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(HOST_FLAGS) -MMD -MP -c -o $@ $<

$(OUT)/obj/agent/%.o: $(SRC)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(AGENT_FLAGS) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(AGENT_OBJECTS) $(PLUGIN_OBJECTS) $(DROP_IN_OBJECTS) \
	$(CORE_OBJECTS) $(CLI_OBJECTS))
