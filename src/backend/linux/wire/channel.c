/* Signal-safe. */
#include "backend/linux/wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "backend/linux/wire/patience.h"
#include "base/macros.h"
#include "os/posix/clock.h"

#include "base/guest.h"

enum { RECEIVE_LIMIT_MS = 3000, BACKLOG = 4096 };

static const char hex_digits[] = "0123456789abcdef";

union descriptor_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool settings_parse(const char *text, struct settings *settings)
{
    uint64_t *fields[] = {&settings->recorder, &settings->socket_id, &settings->rate,
                          &settings->flags, &settings->tick_ns};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = 0;
        for (const char *digit; *text && (digit = strchr(hex_digits, *text)); text++)
            *fields[i] = *fields[i] << 4 | (uint64_t)(digit - hex_digits);
        if (*text++ != (i + 1 < COUNT_OF(fields) ? ':' : '\0'))
            return false;
    }
    return true;
}

static socklen_t make_address(const struct settings *settings, enum channel_address kind,
                              struct sockaddr_un *address)
{
    static const struct sockaddr_un starts[] = {
        [CHANNEL_ABSTRACT] = {AF_UNIX, "\0mixprof-"},
        [CHANNEL_FILE] = {AF_UNIX, "/tmp/.mixprof-socket-"}};
    *address = starts[kind];
    size_t size = 1 + strlen(address->sun_path + 1);
    for (int shift = 60; shift >= 0; shift -= 4)
        address->sun_path[size++] = hex_digits[settings->socket_id >> shift & 15];
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
}

static bool is_same_user(int connection, pid_t *pid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *pid = peer.pid;
    return peer.uid == geteuid();
}

static bool send_message(int connection, const struct message *message, int fd)
{
    union descriptor_control control = {0};
    struct iovec part = {(void *)message, sizeof *message};
    struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd >= 0) {
        control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        envelope.msg_control = &control;
        envelope.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(connection, &envelope, MSG_NOSIGNAL)) == sizeof *message;
}

static bool await_input(int connection, int milliseconds)
{
    return poll(&(struct pollfd){connection, POLLIN, 0}, 1, milliseconds) == 1;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* close() would act on a pending pthread_cancel. */
static void close_socket(int fd)
{
    int cause = errno;
    syscall(SYS_close, fd);
    errno = cause;
}

static bool connect_to(int connection, const struct settings *settings, enum channel_address kind)
{
    struct sockaddr_un address;
    socklen_t size = make_address(settings, kind, &address);
    return connect(connection, (struct sockaddr *)&address, size) == 0;
}

static bool connect_to_either(int connection, const struct settings *settings)
{
    return connect_to(connection, settings, CHANNEL_ABSTRACT) ||
           (errno == ECONNREFUSED && (settings->flags & SETTINGS_MAY_ISOLATE) &&
            connect_to(connection, settings, CHANNEL_FILE));
}

/* It has to wait only if thousands of connections are waiting already. */
static bool connect_patiently(int connection, const struct settings *settings)
{
    struct patience patience = {(pid_t)settings->recorder, CHANNEL_WAIT * NS_PER_SECOND};
    while (!connect_to_either(connection, settings)) {
        if ((errno != EAGAIN && errno != EINTR) || process_is_stopped(patience.recorder) ||
            !patience_remains(&patience))
            return false;
        poll(NULL, 0, 1);
    }
    return true;
}

static bool await_answer(int connection, pid_t recorder, enum channel_wait wait,
                         const volatile int *is_interrupted)
{
    struct patience patience = {recorder, wait * NS_PER_SECOND};
    while (patience_remains(&patience)) {
        if (await_input(connection, PATIENCE_PAUSE_MS))
            return true;
        if (is_interrupted && *is_interrupted)
            shutdown(connection, SHUT_WR);
    }
    errno = ETIMEDOUT;
    return false;
}

/* The last two may be NULL. */
static bool exchange(const struct settings *settings, const struct message *message, int fd,
                     enum channel_wait wait, const volatile int *is_interrupted,
                     struct stop_reply *reply)
{
    int connection = new_socket();
    if (connection < 0)
        return false;
    pid_t recorder = 0;
    bool is_done = connect_patiently(connection, settings) && is_same_user(connection, &recorder);
    if (is_done && message->type == MESSAGE_HELLO)
        prctl(PR_SET_PTRACER, (unsigned long)recorder);
    is_done =
        is_done && send_message(connection, message, fd) &&
        (wait == CHANNEL_NO_WAIT || await_answer(connection, recorder, wait, is_interrupted)) &&
        (!reply || recv(connection, reply, sizeof *reply, 0) == sizeof *reply);
    close_socket(connection);
    return is_done;
}

bool channel_send(const struct settings *settings, const struct message *message, int fd,
                  enum channel_wait wait)
{
    return exchange(settings, message, fd, wait, NULL, NULL);
}

/* The message is too large for a signal handler's stack. */
bool channel_ask_to_stop(const struct settings *settings, enum message_type type,
                         const volatile int *is_interrupted, struct stop_reply *reply)
{
    static struct message message;
    message.type = type;
    return exchange(settings, &message, -1, CHANNEL_WAIT_TO_SAVE, is_interrupted, reply);
}

/* Its abstract address can be taken only once it has let go of it, or from another namespace. */
bool channel_is_abandoned(const struct settings *settings)
{
    struct sockaddr_un address;
    socklen_t size = make_address(settings, CHANNEL_ABSTRACT, &address);
    int probe = new_socket();
    bool is_free = probe >= 0 && bind(probe, (struct sockaddr *)&address, size) == 0 &&
                   !connect_to(probe, settings, CHANNEL_FILE) && errno != EAGAIN;
    close_socket(probe);
    return is_free;
}

int channel_listen(const struct settings *settings, enum channel_address kind)
{
    int listener = new_socket();
    struct sockaddr_un address;
    socklen_t size = make_address(settings, kind, &address);
    fchmod(listener, S_IRUSR | S_IWUSR); /* its file gets this mode */
    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, size) != 0 ||
                          listen(listener, BACKLOG) != 0)) {
        close_socket(listener);
        return -1;
    }
    return listener;
}

struct sockaddr_un channel_file_address(const struct settings *settings)
{
    struct sockaddr_un address;
    make_address(settings, CHANNEL_FILE, &address);
    return address;
}

void channel_close(const struct settings *settings, enum channel_address kind, int listener)
{
    if (kind == CHANNEL_FILE)
        unlink(channel_file_address(settings).sun_path);
    close(listener);
}

int channel_accept(int listener, pid_t *sender)
{
    for (;;) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (connection < 0 || is_same_user(connection, sender))
            return connection;
        close(connection);
    }
}

bool channel_receive(int connection, struct message *message, int *fd)
{
    union descriptor_control control = {0};
    struct iovec part = {message, sizeof *message};
    struct msghdr envelope = {.msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control};
    ssize_t size = await_input(connection, RECEIVE_LIMIT_MS)
                       ? recvmsg(connection, &envelope, MSG_CMSG_CLOEXEC)
                       : -1;
    *fd = -1;
    if (size >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, control.bytes + CMSG_LEN(0), sizeof *fd);
    message->path[PATH_MAX - 1] = '\0';
    message->r_library[PATH_MAX - 1] = '\0';
    message->r_home[PATH_MAX - 1] = '\0';
    return size == sizeof *message;
}
