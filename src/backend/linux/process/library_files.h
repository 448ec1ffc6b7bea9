/* Getting at the file of a library that a process has loaded. */
#pragma once

#include "decode/symbolizer.h"

/* The file, as that process or this one sees it, if it is still the one that was loaded. Failing
 * that, what can be rebuilt from the process's memory; or NULL. */
struct object *library_file_open(const struct entry_process *process,
                                 struct loaded_library library);
