# No back end: a mixprof that reads profiles, and needs only SQLite and zlib.

HOST_FLAGS = $(BASE_FLAGS)
HOST_LIBS = -lsqlite3 -lz -lpthread -lm

CORE_SOURCES += $(call sources_in,report/none import/none)
CLI_SOURCES += $(call sources_in,cli/none)
