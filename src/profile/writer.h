/* Writes a profile's file, a row at a time.
 *
 * Adding a row cannot fail: rows stay in memory until a commit has saved them. A commit that fails
 * leaves the file as it was, and can be tried again. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct writer;

/* `path` must be an empty file, or none. If it is NULL, the profile is for writer_read_back. */
MUST_CHECK struct error *writer_create(const char *path, struct writer **writer);

/* Otherwise it also commits by itself, whenever some megabytes are unsaved. */
void writer_commit_only_on_request(struct writer *writer);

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

/* Deletes the rows after the first `count`, none of which may have been interned or replaced. */
void writer_truncate(struct writer *writer, enum profile_table table, uint32_t count);

uint32_t writer_count(const struct writer *writer, enum profile_table table);

/* The bytes of memory that the next commit would free. */
size_t writer_unsaved_size(const struct writer *writer);

/* Each of these three says whether it succeeded. */
bool writer_commit(struct writer *writer);

/* Copies what has been committed into the empty file at `path`. */
bool writer_copy(struct writer *writer, const char *path);

/* Goes on in the file at `path`: the same one under a new name, or a copy of it. */
bool writer_reopen(struct writer *writer, const char *path);

/* Why the last of those failed, or NULL if it did not. */
const char *writer_failure(const struct writer *writer);

/* Whether it failed because someone is reading the file. */
bool writer_is_blocked(const struct writer *writer);

/* Opens what has been committed. Close it before the next commit. */
MUST_CHECK struct error *writer_peek(struct writer *writer, struct profile **profile);

/* What has not been committed is dropped. */
void writer_destroy(struct writer *writer);

/* Commits, destroys the writer, and opens what was written, under `name`. */
MUST_CHECK struct error *writer_read_back(struct writer *writer, const char *name,
                                          struct profile **profile);
