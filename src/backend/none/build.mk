# No back end: a mixprof that reads profiles, and needs only SQLite and zlib.

CORE_SOURCES += $(call sources_in,report/none import/none)
CLI_SOURCES += $(call sources_in,cli/none)
