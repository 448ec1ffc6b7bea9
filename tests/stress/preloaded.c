/* A user's own preloaded library. Like the agent, it stands in front of pthread_create. */
#include <dlfcn.h>
#include <pthread.h>

int threads_seen;

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    threads_seen++;
    __typeof__(&pthread_create) next =
        __extension__(__typeof__(&pthread_create)) dlsym(RTLD_NEXT, "pthread_create");
    return next(id, attributes, routine, argument);
}
