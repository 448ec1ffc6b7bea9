/* Names for temporary files. Each has a random part, so nobody else has or can guess it. The caller
 * frees it; or it is NULL, with errno. */
#pragma once

/* In the user's temporary folder. */
char *temporary_name(void);

/* In the folder of `path`. */
char *temporary_name_beside(const char *path);
