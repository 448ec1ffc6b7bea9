#include "cli/destination.h"

#include <errno.h>
#include <sys/stat.h>

#include "profile/profile.h"

struct error *destination_open(const char *path, FILE **out)
{
    struct stat status;
    *out = stdout;
    if (string_equals(path, "-"))
        return NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && profile_has_signature(path))
        return error_failure("will not replace %s: it is a profile", path);
    *out = fopen(path, "we");
    return *out ? NULL : error_failure("cannot write %s: %s", path, strerror(errno));
}

struct error *destination_close(const char *path, FILE *out)
{
    if (out == stdout)
        return NULL;
    bool has_failed = ferror(out);
    if (fclose(out) != 0 || has_failed)
        return error_failure("cannot write %s: %s", path, strerror(errno));
    return NULL;
}

struct error *destination_write(const char *path, const struct text *bytes)
{
    FILE *out;
    struct error *error = destination_open(path, &out);
    if (error)
        return error;
    fwrite(text_string(bytes), 1, bytes->count, out);
    return destination_close(path, out);
}
