/* A private mapping of a file that someone may truncate meanwhile.
 *
 * Reading beyond the file's new end would raise SIGBUS. Here the whole mapping turns to zeros
 * instead, and is marked. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Readable and writable; or NULL with errno. */
char *mapped_file_open(int fd, size_t size);

/* False once the file has lost its last page. */
bool mapped_file_is_whole(const char *bytes, size_t size);

/* It takes any mapping. */
void mapped_file_close(char *bytes, size_t size);
