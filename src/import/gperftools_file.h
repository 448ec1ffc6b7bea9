/* The CPU profile of gperftools, as its cpuprofile-fileformat.html describes it, with 64-bit words.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

enum { GPERFTOOLS_DEPTH_LIMIT = 65535 };

struct gperftools_record {
    uint64_t count;
    size_t first; /* of its addresses, which are the pc and then return addresses */
    size_t depth;
};

struct gperftools_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path;
};

/* One profile. A file has several if they were joined. A zeroed one is empty. */
struct gperftools_run {
    uint64_t period_ns;
    uint64_t total;
    VECTOR(struct gperftools_record) records;
    VECTOR(uint64_t) addresses;
    VECTOR(struct gperftools_mapping) mappings; /* of files' code */
    bool has_companion;                         /* mixprof wrote it, and a full profile beside it */
    bool counts_waits;                          /* known only if so */
    struct arena paths;
};

/* From a file's first bytes. It may yet be refused, as one from a 32-bit program is. */
bool gperftools_is_file(struct cursor start);

/* Reads the next run. `file` is where the file starts, and `name` is for messages. Deinitialise the
 * run even after an error. */
MUST_CHECK struct error *gperftools_parse(struct cursor *input, const void *file, const char *name,
                                          struct gperftools_run *run);

void gperftools_format(struct text *out, const struct gperftools_run *run);

void gperftools_deinit(struct gperftools_run *run);
