/* What the unit tests for Windows share. A test is a program that fails by its exit status. */
#pragma once

/* windows.h defines a macro with the name of one of its constants. */
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "object/object.h"

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s: ", __FILE__, __LINE__, #condition);                        \
            fprintf(stderr, __VA_ARGS__);                                                          \
            fputc('\n', stderr);                                                                   \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static inline const void *view_own(void *source, uintptr_t address, size_t size)
{
    (void)source;
    return IsBadReadPtr((const void *)address, size) ? NULL : (const void *)address;
}

/* This process, in which a bad address gives NULL as it does in another. */
static const struct memory own_memory = {view_own};

static inline struct object *open_object(const char *path)
{
    struct object *object = object_open_path(path);
    CHECK(object, "%s", path);
    return object;
}
