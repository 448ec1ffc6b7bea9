/* What the program has asked to happen at each signal that it shares with the agent. Signal-safe.
 *
 * A handler on any thread may read an action while another is being set. It never waits, and gets
 * the old one or the new one, whole. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct program_action {
    struct sigaction action;
    uint64_t version; /* changes whenever the action does */
};

static inline bool action_has_handler(struct sigaction action)
{
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

struct program_action actions_get(int signal);

/* For a signal that has come: as actions_get, but an action with SA_RESETHAND is used up. */
struct sigaction actions_take(int signal);

/* Returns the one before. */
struct sigaction actions_set(int signal, struct sigaction action);

/* In a fork's child, which lacks a thread that may have been setting one. */
void actions_resume_after_fork(void);
