/* A library or executable that the program used: what the code at each address is, and its sources.
 *
 * Everything is read when it is first needed. One thread at a time may use a binary. */
#pragma once

#include "base/text.h"
#include "debuginfo/libdw/dwarf_index.h"
#include "debuginfo/libdw/symbol_table.h"

struct binary;

/* Takes over `object`. Separate debug files are looked for by build id, and beside `path`. */
struct binary *binary_create(struct object *object, const char *path);
void binary_destroy(struct binary *binary);

/* See object_is_intact. */
bool binary_is_intact(const struct binary *binary);

/* In hexadecimal, or NULL. */
const char *binary_build_id(struct binary *binary);

const struct symbol_table *binary_symbols(struct binary *binary);
/* What people call one of those. */
struct names binary_name_symbol(struct binary *binary, const struct symbol *symbol);

struct code_location {
    uint64_t start;   /* of the function; 0 if unknown */
    struct span code; /* the function's; empty if its extent is unknown */
    enum function_role role;
    /* Never empty: the function, then each call that is inlined there. A name may be NULL. */
    debug_levels levels;
};

/* Replaces `location`. Its strings last as long as the binary. */
void binary_locate(struct binary *binary, uint64_t address, struct code_location *location);

/* Keeps the text of those sources that may be gone or changed by the time they are wanted. */
void binary_save_sources(struct binary *binary);

/* Replaces `text` with a source. Fails if it is missing, or was changed after the build. */
bool binary_read_source(const struct binary *binary, const char *path, struct text *text);

/* Whether it is a header of the compiler's, of the system's or of an installed package's. */
bool source_is_foreign(const char *path);
