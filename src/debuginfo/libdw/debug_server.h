/* Fetching debug files from the debuginfod servers in DEBUGINFOD_URLS, within one budget of time
 * for the whole process. After a server has failed, or the budget is spent, none is asked again. */
#pragma once

#include "base/memory.h"

/* The folder in which the client keeps what it has fetched, or NULL if no server is set up. The
 * caller frees it. */
char *debug_server_cache(void);

/* The open file, or -1. If the servers were given up on, `problem` gets a sentence on why. */
int debug_server_fetch(struct span build_id, const char **problem);

/* The sentence for a user's interrupt, once debuginfo_interrupt has been called; else NULL. */
const char *debug_server_interruption(void);
