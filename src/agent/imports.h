/* Redirecting the calls that one loaded library makes to a function of another. */
#pragma once

#include <link.h>

/* Points `library`'s imports of `name` at `replacement`. Other libraries are not affected. */
void imports_redirect(const struct link_map *library, const char *name, void (*replacement)(void));
