/* What the agent hears from R: the libraries that it loads, and how far it has read its script. */
#pragma once

#include <link.h>

void r_hooks_install(const struct link_map *r_library);
