/* Finding the programs of Rtools. */
#pragma once

/* The path of addr2line, or NULL. The caller frees it. */
char *rtools_find_addr2line(void);
