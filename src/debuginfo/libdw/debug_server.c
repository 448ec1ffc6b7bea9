/* libdebuginfod can wait for minutes, so each lookup has a thread, which is left behind if it takes
 * too long. That library is loaded only if a server is set up: it brings a dozen others. */
#include "debuginfo/libdw/debug_server.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "debuginfo/debuginfo.h"
#include "os/os.h"

enum {
    BUDGET_SECONDS = 10,
    SILENCE_SECONDS = 3,
    BUILD_ID_LIMIT = 64,
    /* Until a server answers, the library reports the rounds of its own loop as progress. */
    MOST_ROUNDS = 4096,
};

#define CHECK_INTERVAL_NS (50 * NS_PER_MS)
#define MISSING "Some libraries may lack names and lines: "
#define SET_UP "the debuginfod server in DEBUGINFOD_URLS"

static const char *_Atomic failure;
static atomic_bool is_interrupted;
static atomic_bool lacks_client;
static atomic_int lookups_under_way;
static _Atomic uint64_t spent_ns;

struct lookup {
    unsigned char build_id[BUILD_ID_LIMIT];
    int size;
    long received;
    _Atomic uint64_t news_time;
    int result; /* a descriptor, or a negative errno */
};

static __thread struct lookup *own_lookup;

static int note_progress(void *client, long done, long total)
{
    (void)client;
    if ((total > 0 || done > MOST_ROUNDS) && done != own_lookup->received)
        own_lookup->news_time = clock_now();
    own_lookup->received = done;
    return 0;
}

static void look_up(void *state)
{
    struct {
        void *(*begin)(void);
        void (*set_progress)(void *client, int (*note)(void *client, long done, long total));
        int (*find)(void *client, const unsigned char *build_id, int size, char **path);
        void (*end)(void *client);
    } calls;
    static const char *const names[] = {"debuginfod_begin", "debuginfod_set_progressfn",
                                        "debuginfod_find_debuginfo", "debuginfod_end"};
    void *addresses[COUNT_OF(names)];
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    own_lookup = state;
    own_lookup->result = -ELIBACC;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!library || !(addresses[i] = dlsym(library, names[i])))
            return;
    memcpy(&calls, addresses, sizeof calls);
    void *client = calls.begin();
    if (!client)
        return;
    calls.set_progress(client, note_progress);
    own_lookup->result = calls.find(client, own_lookup->build_id, own_lookup->size, NULL);
    calls.end(client);
}

/* The library's own limit for one file stands for all, if the user has set it. */
static uint64_t budget_ns(void)
{
    long seconds = strtol(FIRST_OF(getenv("DEBUGINFOD_MAXTIME"), ""), NULL, 10);
    return (uint64_t)(seconds > 0 ? MIN(seconds, INT32_MAX) : BUDGET_SECONDS) * NS_PER_SECOND;
}

/* Why the lookup is not to be waited for any longer, or NULL. */
static const char *reason_to_leave(const struct lookup *lookup)
{
    uint64_t news_time = lookup->news_time;
    if (clock_now() - news_time > SILENCE_SECONDS * NS_PER_SECOND)
        return MISSING SET_UP " did not answer within 3 s. Unset that to do without it.";
    if (spent_ns > budget_ns())
        return MISSING "the time for fetching debug information ran out. For more seconds, set "
                       "DEBUGINFOD_MAXTIME.";
    return debug_server_interruption();
}

/* As debuginfod-client-config(7) has it. */
char *debug_server_cache(void)
{
    if (!*FIRST_OF(getenv("DEBUGINFOD_URLS"), ""))
        return NULL;
    if (getenv("DEBUGINFOD_CACHE_PATH"))
        return heap_string(getenv("DEBUGINFOD_CACHE_PATH"));
    const char *home = FIRST_OF(getenv("HOME"), "");
    const char *caches = getenv("XDG_CACHE_HOME");
    char *old = heap_format("%s/.debuginfod_client_cache", home);
    if (path_is_folder(old))
        return old;
    free(old);
    return caches && caches[0] ? heap_format("%s/debuginfod_client", caches)
                               : heap_format("%s/.cache/debuginfod_client", home);
}

/* Why no more lookups are worth making after one that failed with `error`, or NULL. ENOENT means
 * that the servers lack the file, unless it is the cache that is missing. */
static const char *explain_failure(int error)
{
    char *cache = debug_server_cache();
    bool lacks_cache = access(cache, W_OK) != 0 || error == ENOSPC || error == EDQUOT;
    free(cache);
    if (error == ELIBACC || (error == ENOENT && !lacks_cache))
        return NULL;
    return lacks_cache ? MISSING
               "debuginfod's cache cannot be written. Name another folder in DEBUGINFOD_CACHE_PATH."
                       : MISSING SET_UP " could not be reached. Unset that to do without it.";
}

/* A lookup that is left behind keeps its memory. */
static int await_lookup(struct lookup *lookup)
{
    struct os_thread *thread = thread_start(look_up, lookup);
    bool has_ended = !thread;
    for (uint64_t time = clock_now(); !has_ended; time = clock_now()) {
        has_ended = thread_join(thread, CHECK_INTERVAL_NS);
        spent_ns += clock_now() - time;
        const char *reason = has_ended ? NULL : reason_to_leave(lookup);
        if (reason) {
            failure = reason;
            return -1;
        }
    }
    int result = thread ? lookup->result : -EAGAIN;
    free(lookup);
    lacks_client = result == -ELIBACC;
    const char *reason = result < 0 ? explain_failure(-result) : NULL;
    if (reason)
        failure = reason;
    return result;
}

int debug_server_fetch(struct span build_id, const char **problem)
{
    if (!*FIRST_OF(getenv("DEBUGINFOD_URLS"), "") || build_id.size == 0 ||
        build_id.size > BUILD_ID_LIMIT)
        return -1;
    int fd = -1;
    if (!failure && !is_interrupted) {
        struct lookup *lookup = HEAP_NEW(struct lookup);
        memcpy(lookup->build_id, build_id.bytes, build_id.size);
        lookup->size = (int)build_id.size;
        lookup->news_time = clock_now();
        lookups_under_way++;
        fd = await_lookup(lookup);
        lookups_under_way--;
    }
    const char *reason = failure;
    if (fd < 0 && (reason || is_interrupted))
        *problem = reason ? reason : debug_server_interruption();
    return MAX(fd, -1);
}

const char *debug_server_interruption(void)
{
    return is_interrupted ? MISSING "reading their debug information was interrupted." : NULL;
}

void debuginfo_interrupt(void)
{
    is_interrupted = true;
}

bool debuginfo_is_fetching(void)
{
    return lookups_under_way > 0;
}

/* The id is new each time, since the library remembers what a server lacked. */
const char *debuginfo_check_server(void)
{
    uint64_t id[] = {clock_now(), (uint64_t)getpid()};
    const char *problem = NULL;
    int fd = debug_server_fetch((struct span){(const char *)id, sizeof id}, &problem);
    if (fd >= 0)
        close(fd);
    return lacks_client ? "DEBUGINFOD_URLS has no effect: libdebuginfod is missing, or is a stub, "
                          "as conda-forge's is."
                        : problem;
}
