/* Writing the files that a program has asked for through gperftools' interface. */
#pragma once

#include "profile/writer.h"
#include "record/journal.h"

/* It tells the program's standard error how that went. */
void window_save(struct writer *writer, const struct entry_window *window);
