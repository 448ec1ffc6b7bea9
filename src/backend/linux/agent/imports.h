/* Redirecting the calls that a loaded library makes to the functions of another. */
#pragma once

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>

struct redirection {
    const char *name;
    void (*replacement)(void);
};

#define REDIRECTION(function)                                                                      \
    {                                                                                              \
#function, (void (*)(void))(function)                                                      \
    }

/* Set the first fields in a zeroed one. */
struct redirector {
    const struct redirection *redirections;
    size_t count;
    bool includes_own; /* also a library's calls to what it exports itself */
    size_t done;
    unsigned long long unloads;
};

/* A thread that reaches a replacement may not yet see what was stored before the redirection, since
 * a jump orders no loads. After this it does. */
static inline void imports_acquire(void)
{
    atomic_thread_fence(memory_order_acquire);
}

/* Other libraries are not affected. */
void imports_redirect(const struct link_map *library, const struct redirector *redirector);

/* For every library that has been loaded since the last call, but for mixprof's own. */
void imports_redirect_all(struct redirector *redirector);

/* The function that the program's calls to `name` reach, without passing through any library's
 * imports; or NULL. */
void *imports_resolve(const char *name);
