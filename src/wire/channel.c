/* Signal-safe. */
#include "wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/macros.h"

#include "base/guest.h"

enum { TIMEOUT_SECONDS = 3, BACKLOG = 4096 };

static const char hex_digits[] = "0123456789abcdef";

union descriptor_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool settings_parse(const char *text, struct settings *settings)
{
    uint64_t *fields[] = {&settings->recorder, &settings->socket_id, &settings->rate,
                          &settings->flags};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = 0;
        for (const char *digit; *text && (digit = strchr(hex_digits, *text)); text++)
            *fields[i] = *fields[i] << 4 | (uint64_t)(digit - hex_digits);
        if (*text++ != (i + 1 < COUNT_OF(fields) ? ':' : '\0'))
            return false;
    }
    return true;
}

static socklen_t make_address(const struct settings *settings, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX, .sun_path = "\0mixprof-"};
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

static bool await_input(int connection, int seconds)
{
    struct pollfd watched = {connection, POLLIN, 0};
    return TEMP_FAILURE_RETRY(poll(&watched, 1, seconds * 1000)) == 1;
}

bool channel_send(const struct settings *settings, const struct message *message, int fd,
                  enum channel_wait wait)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return false;
    struct timeval timeout = {TIMEOUT_SECONDS, 0};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    struct sockaddr_un address;
    socklen_t size = make_address(settings, &address);
    pid_t recorder;
    bool sent = TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, size)) == 0 &&
                is_same_user(connection, &recorder) && send_message(connection, message, fd) &&
                (wait == CHANNEL_NO_WAIT || await_input(connection, wait));
    close(connection);
    return sent;
}

int channel_listen(const struct settings *settings)
{
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;
    socklen_t size = make_address(settings, &address);
    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, size) != 0 ||
                          listen(listener, BACKLOG) != 0)) {
        close(listener);
        return -1;
    }
    return listener;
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
    ssize_t size = await_input(connection, TIMEOUT_SECONDS)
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
