/* Writes a profile's file, a row at a time.
 *
 * Adding a row cannot fail. After a write has failed, the file stays as it was at the last commit,
 * further rows are dropped, and writer_failure says why. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct writer;

/* `path` must be an empty file, or none. If it is NULL, the profile is for writer_read_back. */
MUST_CHECK struct error *writer_create(const char *path, struct writer **writer);

/* Appends a row, which is the table's struct, and returns its number. */
uint32_t writer_add(struct writer *writer, enum profile_table table, const void *row);

/* As writer_add, unless an equal row was interned before. */
uint32_t writer_intern(struct writer *writer, enum profile_table table, const void *row);

void writer_replace(struct writer *writer, enum profile_table table, uint32_t id, const void *row);

/* Interns a source and saves its text. `text` is NULL if there is none. */
uint32_t writer_source(struct writer *writer, struct source source, const char *text, size_t size);

/* A row keeps the first that it is given. */
void writer_attach(struct writer *writer, enum attachment kind, uint32_t id, const void *bytes,
                   size_t size);

void writer_attach_packed(struct writer *writer, enum attachment kind, uint32_t id,
                          struct packed packed);

/* Deletes the rows after the first `count`, none of which may have been interned. */
void writer_truncate(struct writer *writer, enum profile_table table, uint32_t count);

uint32_t writer_count(const struct writer *writer, enum profile_table table);

void writer_commit(struct writer *writer);

/* Opens what there is so far. Close it before writing more. */
MUST_CHECK struct error *writer_peek(struct writer *writer, struct profile **profile);

/* The cause of the write that failed, or NULL. */
const char *writer_failure(const struct writer *writer);

/* Commits and frees the writer. */
void writer_destroy(struct writer *writer);

/* Likewise, and opens what was written, under `name`. */
MUST_CHECK struct error *writer_read_back(struct writer *writer, const char *name,
                                          struct profile **profile);
