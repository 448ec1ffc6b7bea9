/* Writing the files that a program has asked for through gperftools' interface. */
#pragma once

#include "events/event_queue.h"
#include "profile/writer.h"

/* It tells the program's standard error how that went. */
extern void (*const slice_saver)(struct writer *writer, const struct entry_slice *slice);
