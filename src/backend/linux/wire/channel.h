/* How an agent reaches the recorder. Signal-safe.
 *
 * The recorder listens on an abstract Unix socket, which leaves nothing behind however it ends. No
 * other network namespace can reach that, so a recorder that runs a command has one in
 * /tmp too. Each side checks that the other belongs to the same user. A connection carries one
 * message and lives only as long as that takes, so a program that closes descriptors loses nothing.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

#include "backend/linux/wire/file_view.h"
#include "rstack/walker.h"

/* In one folder. */
#define AGENT_FILE "libmixprof-agent.so"
#define MEMORY_PLUGIN_FILE "libmixprof-memory.so"
#define COUNT_PLUGIN_FILE "libmixprof-count.so"

/* Holds "RECORDER_PID:SOCKET_ID:RATE:FLAGS:TICK", in hexadecimal. */
#define SETTINGS_VARIABLE "MIXPROF_SESSION"

enum settings_flag {
    SETTINGS_ALL_PROCESSES = 1,
    SETTINGS_SCRIPT_LINES = 2, /* the command's R reads the script that the recorder has */
    SETTINGS_MEMORY = 4,
    SETTINGS_EXACT_MEMORY = 8, /* with the one before */
    SETTINGS_COUNT = 16,
    SETTINGS_MAY_ISOLATE = 32, /* the recorder listens at CHANNEL_FILE too */
};

struct settings {
    uint64_t recorder;
    uint64_t socket_id;
    uint64_t rate; /* 0 for the default */
    uint64_t flags;
    uint64_t tick_ns;
};

enum channel_address { CHANNEL_ABSTRACT, CHANNEL_FILE, CHANNEL_ADDRESS_COUNT };

enum message_type {
    MESSAGE_HELLO = 1, /* a process starts to record; carries its ring */
    MESSAGE_LIBRARY,   /* R is about to load `path`; carries that file */
    MESSAGE_STARTED,   /* a process that is not sampled has started */
    MESSAGE_ENDED,     /* ...and has used `cpu_ns`; `path` is its command */
    MESSAGE_FAILED,    /* a process could not make a ring, because of `error` */
    MESSAGE_COUNTERS,  /* carries the process's counters; without them, asks to have them read */
    MESSAGE_CODE,      /* `path` is loaded; carries that file, and asks for its plan */
    /* A slice is a stretch of the recording that is saved by itself, at `path`. */
    MESSAGE_SLICE_OPEN, /* carries the descriptor on which to tell of it */
    MESSAGE_SLICE_FLUSH,
    MESSAGE_SLICE_CLOSE,
    /* From the process that started the recorder. Each is answered once the profile is saved. */
    MESSAGE_STOP,
    MESSAGE_EXITING, /* it is ending without having stopped the recording */
};

struct message {
    uint32_t type;
    int32_t pid; /* as the process knows it */
    int32_t parent;
    int32_t error;
    bool reads_script; /* SOURCE_SCRIPT and the console are the recorder's script */
    bool is_late;      /* the process had been running before the recording began */
    uint64_t time;
    uint64_t cpu_ns;
    uint64_t fingerprint; /* in a greeting: of R's library */
    uint64_t period_ns;   /* what a sample in a slice's file stands for */
    bool counts_waits;    /* likewise */
    struct file_view view;
    struct process_map map;
    char path[PATH_MAX]; /* in a greeting: the executable */
    char r_library[PATH_MAX];
    char r_home[PATH_MAX];
};

bool settings_parse(const char *text, struct settings *settings);

/* The answer to MESSAGE_STOP. */
struct stop_reply {
    char path[PATH_MAX];        /* where the profile is; empty if nothing was saved */
    char problem[3 * PATH_MAX]; /* empty if all is well */
};

/* The longest wait for a recorder that is working, in seconds: see backend/linux/wire/patience.h.
 * Planning the patches of a very large library takes several, and so can reading its debug
 * information. */
enum channel_wait {
    CHANNEL_NO_WAIT = 0,
    CHANNEL_WAIT = 3,
    CHANNEL_WAIT_LONG = 60,
    CHANNEL_WAIT_TO_SAVE = 600,
};

/* Sends `message`, with `fd` unless that is -1. If it waits, it returns once the recorder has
 * dealt with the message, and fails with ETIMEDOUT if that takes too long. A greeting also lets the
 * recorder read this process, which Yama allows only by name. */
bool channel_send(const struct settings *settings, const struct message *message, int fd,
                  enum channel_wait wait);

/* Sends MESSAGE_STOP or MESSAGE_EXITING, and fails unless a reply comes. Once `*is_interrupted` is
 * not 0, it asks the recorder to hurry; that may be NULL. */
bool channel_ask_to_stop(const struct settings *settings, enum message_type type,
                         const volatile int *is_interrupted, struct stop_reply *reply);

/* Whether the recorder has gone. Its process id would not tell, since another may have that now. */
bool channel_is_abandoned(const struct settings *settings);

/* The recorder's listening socket, which does not block; or -1. */
int channel_listen(const struct settings *settings, enum channel_address kind);
void channel_close(const struct settings *settings, enum channel_address kind, int listener);

struct sockaddr_un channel_file_address(const struct settings *settings);

/* The next connection from a process of this user, or -1. */
int channel_accept(int listener, pid_t *sender);

/* `fd` is -1 if the message carries none. Closing `connection` answers the message. */
bool channel_receive(int connection, struct message *message, int *fd);
