/* Include last in every file whose code can run inside a signal handler.
 *
 * Such code interrupts the profiled program at any instruction, perhaps inside malloc or with a
 * lock held. Poisoning the names makes the compiler enforce what the file's header promises. */
#pragma once

#pragma GCC poison malloc calloc realloc free strdup
#pragma GCC poison printf fprintf sprintf snprintf puts fputs fwrite fopen
#pragma GCC poison pthread_mutex_lock pthread_once dlopen dlsym dl_iterate_phdr getenv
