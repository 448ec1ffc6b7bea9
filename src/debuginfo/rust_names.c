#include "debuginfo/rust_names.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/heap.h"

enum { HASH_DIGITS = 16, LONGEST_SYMBOL = 16000, LONGEST_NAME = 1 << 20, DEEPEST_TYPE = 16 };
enum { PATIENCE_SECONDS = 5 };

static char *unescape(const char *name)
{
    static const char *const codes[][2] = {
        {"_$LT$", "<"}, {"$LT$", "<"},  {"$GT$", ">"},  {"$LP$", "("},  {"$RP$", ")"},
        {"$C$", ","},   {"$RF$", "&"},  {"$BP$", "*"},  {"$u20$", " "}, {"$u27$", "'"},
        {"$u2b$", "+"}, {"$u3b$", ";"}, {"$u5b$", "["}, {"$u5d$", "]"}, {"_$u7b$", "{"},
        {"$u7b$", "{"}, {"$u7d$", "}"}, {"..", "::"}};
    struct text text = {0};
    while (*name) {
        size_t i = 0;
        while (i < COUNT_OF(codes) && !string_starts_with(name, codes[i][0]))
            i++;
        text_append_bytes(&text, i < COUNT_OF(codes) ? codes[i][1] : name,
                          i < COUNT_OF(codes) ? strlen(codes[i][1]) : 1);
        name += i < COUNT_OF(codes) ? strlen(codes[i][0]) : 1;
    }
    return text_release(&text);
}

char *rust_name_from_legacy(const char *demangled)
{
    size_t length = strlen(demangled);
    const char *hash = demangled + length - MIN(length, strlen("::h") + HASH_DIGITS);
    if (!string_starts_with(hash, "::h") ||
        strspn(hash + strlen("::h"), "0123456789abcdef") != HASH_DIGITS)
        return NULL;
    char *escaped = heap_format("%.*s", (int)(hash - demangled), demangled);
    char *name = unescape(escaped);
    free(escaped);
    return name;
}

/* A socket to c++filt, which answers each line at once; or -1. It has a session of its own, since
 * names are still needed after Ctrl-C. */
static int start_filter(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char *arguments[] = {"c++filt", "--no-verbose", NULL};
    /* If this fails, the first question finds the other end closed. */
    posix_spawnp(NULL, arguments[0], &actions, &attributes, arguments, (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return ends[0];
}

static bool ask(int filter, const char *symbol, struct text *answer)
{
    char *line = heap_format("%s\n", symbol);
    ssize_t count = TEMP_FAILURE_RETRY(send(filter, line, strlen(line), MSG_NOSIGNAL));
    free(line);
    while (count > 0 && answer->count < LONGEST_NAME) {
        char part[4096];
        count = TEMP_FAILURE_RETRY(recv(filter, part, sizeof part, 0));
        bool is_last = count > 0 && part[count - 1] == '\n';
        text_append_bytes(answer, part, (size_t)MAX(count, 0) - is_last);
        if (is_last)
            return true;
    }
    return false;
}

static bool is_v0(const char *symbol)
{
    size_t length = 0;
    while (isalnum((unsigned char)symbol[length]) || symbol[length] == '_')
        length++;
    return string_starts_with(symbol, "_R") && symbol[2] && strchr("CMXYNI", symbol[2]) &&
           !symbol[length] && length <= LONGEST_SYMBOL;
}

char *rust_name_from_v0(const char *symbol)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_started;
    static int filter;
    if (!is_v0(symbol))
        return NULL;
    struct text answer = {0};
    pthread_mutex_lock(&lock);
    filter = has_started ? filter : start_filter();
    has_started = true;
    bool is_answered = filter >= 0 && ask(filter, symbol, &answer);
    /* A late answer would be taken for the next symbol's. */
    if (!is_answered && filter >= 0) {
        close(filter);
        filter = -1;
    }
    pthread_mutex_unlock(&lock);
    if (is_answered && answer.count > 0 && !string_equals(text_string(&answer), symbol))
        return text_release(&answer);
    text_deinit(&answer);
    return NULL;
}

/* The first `word` outside angle brackets, or `end`. */
static const char *find_outside(const char *at, const char *end, const char *word)
{
    for (int depth = 0; at < end; at++) {
        if (depth == 0 && string_starts_with(at, word))
            return at;
        if (string_starts_with(at, "->"))
            at++;
        else
            depth += (*at == '<') - (*at == '>');
    }
    return end;
}

static void shorten(struct text *text, const char *at, const char *end, int depth)
{
    if (*at == '<' && depth < DEEPEST_TYPE) {
        const char *closing = find_outside(at + 1, end, ">");
        const char *as = find_outside(at + 1, closing, " as ");
        const char *type = at + 1 + strspn(at + 1, "&*");
        type += string_starts_with(type, "mut ") ? strlen("mut ") : 0;
        bool is_path = *type == '<' || (memchr(type, ':', strcspn(type, "< ")) &&
                                        (isalpha((unsigned char)*type) || *type == '_'));
        if (is_path || as == closing)
            shorten(text, type, as, depth + 1);
        else
            shorten(text, as + strlen(" as "), closing, depth + 1);
        at = closing + 1;
    }
    while (at < end) {
        if (*at == '<' || string_starts_with(at, "::<"))
            at = find_outside(strchr(at, '<') + 1, end, ">") + 1;
        else
            text_append_bytes(text, at++, 1);
    }
}

void rust_name_shorten(struct text *text, const char *name)
{
    shorten(text, name, name + strlen(name), 0);
}
