/* Finding the separate file that holds a binary's debug information. */
#pragma once

#include "base/memory.h"

struct debug_request {
    const char *root;     /* see os/os.h */
    const char *path;     /* the binary's */
    struct span build_id; /* empty if it has none */
    const char *link;     /* the name that it gives the file, or NULL */
    uint32_t checksum;    /* of that file */
};

/* Looks by build id, then by the link, and then asks any server. Returns the open file, or -1. The
 * caller frees `found`, its path, which may be NULL. See debug_server_fetch for `problem`. */
int debug_file_open(const struct debug_request *request, char **found, const char **problem);

/* One that was split from a binary built without -g has only symbols. */
bool debug_file_has_dwarf(int fd);
