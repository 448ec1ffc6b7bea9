/* The names of a profile's files, and which of them a run may take. */
#pragma once

#include "base/error.h"

#define PARTIAL_SUFFIX ".partial"

/* `pattern` with this machine's name for %h, this process's id for %p and % for %%. The caller
 * frees it. */
char *output_expand(const char *pattern);

/* profile.old.mixprof for profile.mixprof. The caller frees it. */
char *output_old_path(const char *path);

/* Fails if writing a profile at `path`, and keeping the one before, would cost any other file. */
MUST_CHECK struct error *output_check_replaceable(const char *path);

/* The locked descriptor of an empty PATH.partial; or -1 with errno. One that a killed run has left
 * is renamed, and if `*remark` is NULL it gets a sentence on that, which the caller frees. */
int claim_partial(const char *path, char **remark);

/* Deletes SQLite's journal of the file. */
void remove_journal(const char *path);
