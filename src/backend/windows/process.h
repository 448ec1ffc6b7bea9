/* Facts about another process. Paths have forward slashes, and the caller frees each string. */
#pragma once

#include <windows.h>

#include "base/error.h"
#include "base/vector.h"

/* The sentence, then a colon and the cause that GetLastError gives. */
PRINTF_LIKE(1) MUST_CHECK struct error *windows_error(const char *format, ...);

/* A process keeps the id of a parent that has ended, and a younger one may have that id now. */
struct listed_process {
    DWORD pid;
    DWORD parent;
};

typedef VECTOR(struct listed_process) listed_processes;

/* All of the machine's. */
listed_processes process_list(void);

/* For reading. A user may open their own processes, but for those that run as administrator. */
HANDLE process_open(DWORD pid);

bool process_is_alive(HANDLE process);
bool process_is_64_bit(HANDLE process);
bool process_read(HANDLE process, uintptr_t address, void *bytes, size_t size);

/* As Windows counts the time of day, in nanoseconds; 0 if it is unknown. */
uint64_t process_start_time(HANDLE process);
uint64_t process_time_now(void);

uint64_t filetime_ns(FILETIME time);

/* An address is 0 while the process is starting. */
struct process_facts {
    DWORD parent;
    uintptr_t image_base_address; /* of the word that holds the next */
    uintptr_t image_base;
    uintptr_t loader_list;
};

struct process_facts process_facts(HANDLE process);

char *process_executable(HANDLE process);

/* With the program's folder left out. */
char *process_command(HANDLE process);

/* The file that R was told to read, or NULL. */
char *process_script(HANDLE process);

/* The path of the library that is loaded at `base`, or NULL. */
char *process_library_path(HANDLE process, uintptr_t base);

/* R loads its own libraries by such names as PROGRA~1. This asks the file system for the real ones.
 */
char *path_in_long_form(const char *path);

/* Where it has R.dll, or 0. */
uintptr_t process_find_r_library(HANDLE process);
