#include "base/error.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

struct error *error_create(enum error_kind kind, const char *format, ...)
{
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);

    struct error *error = HEAP_NEW(struct error);
    *error = (struct error){kind, text_release(&message)};
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
