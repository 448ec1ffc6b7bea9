#include "backend/linux/collect/patterns.h"

#include "profile/libraries.h"

enum { PATTERN_LIMIT = 4096 };

static struct error *parse(struct pattern *pattern, const char *text)
{
    size_t length = strcspn(text, ":");
    *pattern = (struct pattern){text, heap_format("%.*s", (int)length, text)};
    if (length == 0 || strlen(text) > PATTERN_LIMIT)
        return error_usage(
            "--count takes a package, a library or LIBRARY:REGEX, of at most %d bytes",
            PATTERN_LIMIT);
    pattern->path = strchr(pattern->library, '/') ? realpath(pattern->library, NULL) : NULL;
    if (!text[length])
        return NULL;
    /* stats::f is what an R user would write. */
    const char *regex = text + length + strspn(text + length, ":");
    int status = regcomp(&pattern->regex, regex, REG_EXTENDED | REG_NOSUB);
    pattern->has_regex = status == 0;
    if (status == 0)
        return NULL;
    char cause[128];
    regerror(status, &pattern->regex, cause, sizeof cause);
    return error_usage("--count '%s': '%s' is not a valid pattern: %s", text, regex, cause);
}

struct error *patterns_parse(patterns *list, const string_vector *texts)
{
    struct error *error = NULL;
    for (size_t i = 0; i < texts->count && !error; i++)
        error = parse(vector_at(list, i), texts->items[i]);
    return error;
}

void patterns_deinit(patterns *list)
{
    vector_each (pattern, list) {
        if (pattern->has_regex)
            regfree(&pattern->regex);
        free(pattern->library);
        free(pattern->path);
    }
    vector_deinit(list);
}

static bool is_from_source_cpp(const struct library_names *library)
{
    return string_starts_with(path_base(library->path), "sourceCpp_");
}

/* libz.so.1 is also libz.so and libz. */
static bool is_stem(const char *name, const char *file)
{
    size_t length = strlen(name);
    const char *suffix = strstr(file, ".so");
    return strncmp(name, file, length) == 0 &&
           (!file[length] || (file[length] == '.' && suffix && file + length >= suffix));
}

bool pattern_matches_library(const struct pattern *pattern, const struct library_names *library)
{
    const char *name = pattern->library;
    const char *file = path_base(library->path);
    if (string_equals(name, "blas"))
        return library->has_blas;
    if (string_equals(name, "sourceCpp"))
        return is_from_source_cpp(library);
    if (!strchr(name, '/'))
        return string_equals(name, FIRST_OF(library->package, "")) || is_stem(name, file) ||
               (string_starts_with(file, "lib") && is_stem(name, file + strlen("lib")));
    char *real = realpath(library->path, NULL);
    char *wanted = pattern->path ? NULL : realpath(name, NULL); /* it may have been built since */
    bool is_same = real && string_equals(real, FIRST_OF(pattern->path, wanted, ""));
    free(real);
    free(wanted);
    return is_same;
}

bool pattern_matches_function(const struct pattern *pattern, const char *symbol, const char *name)
{
    if (string_equals(pattern->library, "blas") && !library_is_blas_routine(symbol))
        return false;
    bool is_fortran = string_starts_with(symbol, name) && string_equals(symbol + strlen(name), "_");
    return !pattern->has_regex || regexec(&pattern->regex, name, 0, NULL, 0) == 0 ||
           (is_fortran && regexec(&pattern->regex, symbol, 0, NULL, 0) == 0);
}

void pattern_append_for(struct text *text, const struct library_names *library)
{
    const char *file = path_base(library->path);
    const char *suffix = strstr(file, ".so");
    if (library->package || is_from_source_cpp(library))
        text_append(text, FIRST_OF(library->package, "sourceCpp"));
    else
        text_append_bytes(text, file, suffix ? (size_t)(suffix - file) : strlen(file));
}
