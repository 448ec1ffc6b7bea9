/* The saved sources of a profile, a line at a time. */
#pragma once

#include "base/vector.h"
#include "profile/profile.h"

/* Set `profile` in a zeroed cache. */
struct source_lines {
    const struct profile *profile;
    VECTOR(struct loaded_source) loaded;
};

/* A line, counted from 1, without its indentation or its end; NULL if it was not saved. */
const char *source_line(struct source_lines *cache, uint32_t source, uint32_t line);

void source_lines_deinit(struct source_lines *cache);
