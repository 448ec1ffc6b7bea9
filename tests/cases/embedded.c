/* A program that runs R on another thread than its main one, as Java's hosts do. */
#include <stdint.h>

#define CSTACK_DEFNS
#include <Rembedded.h>
#include <Rinterface.h>
#include <Rinternals.h>
#include <pthread.h>

static void *run_r(void *unused)
{
    char *arguments[] = {"R", "--vanilla", "--no-echo"};
    Rf_initialize_R(3, arguments);
    R_CStackLimit = UINTPTR_MAX;
    setup_Rmainloop();
    R_ParseEvalString("{host_work <- function() Sys.sleep(600); cat('ready\\n'); host_work()}",
                      R_GlobalEnv);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_r, NULL);
    return pthread_join(thread, NULL);
}
