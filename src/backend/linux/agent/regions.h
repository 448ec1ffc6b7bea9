/* The agent's part in regions. Their totals are in the ring's header. */
#pragma once

#include "backend/regions.h"

/* Switches the regions of every loaded library on or off. */
void regions_connect(bool is_on);

/* Before a new recording. */
void regions_forget(void);

/* In a fork's child, which stays in its parent's regions but leaves the counting of them to it. */
void regions_resume_after_fork(void);

/* Ends the calling thread's regions. */
void regions_end_all(void);
