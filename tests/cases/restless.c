/* Loops that a stop at the wrong moment would spoil. Each runs until a file exists. */
#include <R.h>
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static int is_over(SEXP path)
{
    return access(CHAR(STRING_ELT(path, 0)), F_OK) == 0;
}

/* The kernel does not restart a call on a socket that has a timeout. Returns the failures. */
SEXP echo_bytes(SEXP path)
{
    int ends[2];
    char byte = 0;
    int failures = 0;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){600}, sizeof(struct timeval));
    if (fork() == 0) {
        close(ends[0]);
        while (read(ends[1], &byte, 1) == 1 && write(ends[1], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    while (!is_over(path) && write(ends[0], &byte, 1) == 1)
        while (recv(ends[0], &byte, 1, 0) < 0 && errno == EINTR)
            failures++;
    close(ends[0]);
    return Rf_ScalarInteger(failures);
}

static volatile sig_atomic_t heard;

static void hear(int number)
{
    heard = number;
}

/* Returns how many of the signals that it sent itself never came. */
SEXP count_lost_signals(SEXP path)
{
    int lost = 0;
    signal(SIGRTMIN, hear);
    while (!is_over(path)) {
        for (int i = 0; i < 100; i++) {
            heard = 0;
            raise(SIGRTMIN);
            lost += heard != SIGRTMIN;
        }
    }
    return Rf_ScalarInteger(lost);
}
