/* Windows' handles of files, and the C library's descriptors for them. */
#pragma once

#include <stdbool.h>
#include <windows.h>

/* With this, others can read, write, rename and delete a file that is open here. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* As CreateFileW, with SHARE_ALL; it waits a while for a program that does not share the file.
 * Returns INVALID_HANDLE_VALUE with errno. No other program inherits the handle. */
HANDLE handle_open(const char *path, DWORD access, DWORD disposition, DWORD flags);

/* A binary descriptor, which then owns `handle`. For INVALID_HANDLE_VALUE, -1 with errno kept. */
int handle_to_descriptor(HANDLE handle);

/* The descriptor still owns it. INVALID_HANDLE_VALUE if `fd` is not open. */
HANDLE handle_of_descriptor(int fd);

/* Antivirus software and indexers open a new file for a moment. This waits a little and returns
 * true, until it has waited for two seconds in all. `*tries` starts at 0. */
bool handle_wait_for_others(int *tries);
