#include "cli/destination.h"

#include <errno.h>

#include "os/os.h"
#include "profile/profile.h"

static struct error *explain(const struct destination *destination)
{
    return error_failure("cannot write %s: %s", destination->path, os_explain(errno));
}

struct error *destination_open(struct destination *destination, const char *path)
{
    struct file_status status;
    path = path_from_user(path);
    *destination = (struct destination){stdout, path};
    if (string_equals(path, "-"))
        return NULL;
    if (file_status(path, &status) && status.kind == FILE_REGULAR && profile_has_signature(path))
        return error_failure("will not replace %s: it is a profile", path);
    destination->file = output_stream_open(path, &destination->stream);
    return destination->file ? NULL : explain(destination);
}

/* Standard output is checked once, as the command ends. */
struct error *destination_close(struct destination *destination)
{
    return !destination->file || output_stream_close(destination->file) ? NULL
                                                                        : explain(destination);
}

struct error *destination_write(const char *path, const struct text *bytes)
{
    struct destination destination;
    struct error *error = destination_open(&destination, path);
    if (error)
        return error;
    fwrite(text_string(bytes), 1, bytes->count, destination.stream);
    return destination_close(&destination);
}
