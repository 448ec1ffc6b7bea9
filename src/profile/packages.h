/* What the files in a root (see os/os.h) say of R packages. The caller frees each result. */
#pragma once

#include <stdbool.h>

/* The version in the DESCRIPTION file of `folder`, or NULL. */
char *description_version(const char *root, const char *folder);

/* Whether the package in `folder` is a source folder, or was installed from one. */
bool description_is_local(const char *root, const char *folder);

/* The folder of the installed package whose library is at `path`, or NULL. */
char *installed_folder_of(const char *root, const char *path);

/* The name of the package whose library is at `path`, or NULL. */
char *package_of(const char *root, const char *path);
