/* A running addr2line, which answers for one object. It reads a private copy of the object's bytes,
 * so that the program is free to delete or rebuild the file. */
#pragma once

#include "base/error.h"
#include "object/object.h"

struct addr2line;

MUST_CHECK struct error *addr2line_start(const struct object *object, struct addr2line **started);

/* Deletes the copy too. Accepts NULL. */
void addr2line_stop(struct addr2line *program);

struct addr2line_level {
    const char *function; /* the linker's name if it has one; NULL if unknown */
    const char *file;     /* as the compiler wrote it */
    uint32_t line;        /* 0 if unknown */
};

typedef VECTOR(struct addr2line_level) addr2line_levels;

/* Replaces `levels`, innermost first. Their strings last until the next question. After a failure
 * there are no more answers. */
MUST_CHECK struct error *addr2line_ask(struct addr2line *program, uint64_t address,
                                       addr2line_levels *levels);
