/* The patterns that say whose calls to count: LIBRARY, or LIBRARY:REGEX. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

struct pattern {
    const char *text;
    char *library;
    char *path; /* its real one, if `library` is a path */
    bool has_regex;
    regex_t regex;
    bool has_met_library;
    bool has_met_function;
};

typedef VECTOR(struct pattern) patterns;

/* `texts` must outlive the patterns. Deinitialise them even after an error. */
MUST_CHECK struct error *patterns_parse(patterns *list, const string_vector *texts);
void patterns_deinit(patterns *list);

/* What a library can be called. */
struct library_names {
    const char *path;
    const char *package; /* may be NULL */
    bool has_blas;
};

bool pattern_matches_library(const struct pattern *pattern, const struct library_names *library);
/* `symbol` is "" unless the function has one, and `name` is what a report calls it. */
bool pattern_matches_function(const struct pattern *pattern, const char *symbol, const char *name);
/* Appends the shortest pattern for a library. */
void pattern_append_for(struct text *text, const struct library_names *library);
