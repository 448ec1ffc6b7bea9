/* What the back ends' checks for `mixprof doctor` share. */
#pragma once

#include "backend/backend.h"

struct exam {
    void (*report)(void *state, enum verdict verdict, const char *text);
    void *state;
    struct arena scratch;
};

PRINTF_LIKE(3) void exam_say(struct exam *exam, enum verdict verdict, const char *format, ...);

/* Says what can be recorded of the R in `home`, whose code is the file `library`. */
void exam_check_r(struct exam *exam, const char *home, const char *library);

void exam_check_debug_information(struct exam *exam);
