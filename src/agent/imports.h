/* Redirecting the calls that a loaded library makes to the functions of another. */
#pragma once

#include <link.h>

struct redirection {
    const char *name;
    void (*replacement)(void);
};

#define REDIRECTION(function)                                                                      \
    {                                                                                              \
#function, (void (*)(void))(function)                                                      \
    }

/* Other libraries are not affected. */
void imports_redirect(const struct link_map *library, const struct redirection *redirections,
                      size_t count);

/* For every library that has been loaded since the last call, but for the agent itself. */
void imports_redirect_all(const struct redirection *redirections, size_t count);
