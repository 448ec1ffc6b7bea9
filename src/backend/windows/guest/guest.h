/* The library that a program loads by its own wish: the R package to start a recording, and
 * mixprof.h to mark regions. It takes no samples, starts no thread and hooks nothing. */
#pragma once

#include "backend/windows/shared.h"

/* This process's, or NULL if Windows has refused it. */
extern struct shared_block *guest_block;

/* Switches the regions of every loaded library on or off. */
void regions_connect(bool is_on);

/* Before a new recording. */
void regions_forget(void);

/* Ends the calling thread's regions. */
void regions_end_all(void);

/* Whether a recorder has this process. */
bool guest_is_recorded(void);
