/* The files through which `run` and script-lines.R tell each other of the script. */
#pragma once

#include "backend/windows/session.h"

/* A zeroed one has none. */
struct script_files {
    char *folder;
    char *copy;  /* of the script */
    char *place; /* R writes its process id here, and the address of its count */
    bool is_followed;
};

MUST_CHECK struct error *script_files_create(struct script_files *files,
                                             const struct script *script);

/* Once R has answered, has its walker read the line of the top level. */
void script_files_poll(struct script_files *files, const struct session *session);

void script_files_remove(struct script_files *files);
