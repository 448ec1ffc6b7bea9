/* Memory that an agent shares with the recorder, as a file that has no name. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The descriptor of zeros that cost nothing until they are touched, and cannot shrink; or -1. */
int shared_file_create(size_t size);

/* 0 if `fd` is not open. */
size_t shared_file_size(int fd);
