/* Regions, and starting and stopping mixprof, from the C or C++ of an R package.
 *
 * Add `LinkingTo: mixprof` to DESCRIPTION, or `// [[Rcpp::depends(mixprof)]]` to a file for
 * sourceCpp. No linker flag is needed. While nothing is recording, a region costs one branch at
 * each end. On systems that mixprof does not support, all of this compiles and does nothing.
 *
 *     MIXPROF_REGION_BEGIN("solve");        { MIXPROF_REGION("solve");   // C++
 *     solve(a, b);                            solve(a, b);
 *     MIXPROF_REGION_END();                 }
 *
 * Regions nest, and any thread may have its own. A name is copied, and its first 63 bytes count. An
 * R error jumps over an end; the region then lasts until the with_region() around it ends. */
#ifndef MIXPROF_H
#define MIXPROF_H

#ifdef __cplusplus
extern "C" {
#endif

/* Private. Later versions only add to its end. */
struct mixprof_hooks {
    unsigned (*begin)(const char *name); /* returns how many regions were open before */
    void (*end)(void);
    void (*end_to)(unsigned depth);
};

#define MIXPROF_NOTE_NAME "mixprof"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

/* Each library has one such variable, which is NULL unless mixprof is recording. mixprof finds it
 * through an ELF note, so the library needs no symbol of mixprof's and exports none. */
extern const struct mixprof_hooks *volatile mixprof_hooks_1 __attribute__((visibility("hidden")));

__asm__(".comm mixprof_hooks_1, 8, 8\n"
        ".hidden mixprof_hooks_1\n"
        ".pushsection .note.mixprof, \"a\", @note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"" MIXPROF_NOTE_NAME "\"\n"
        ".long mixprof_hooks_1 - .\n"
        ".popsection");

#define MIXPROF_HOOKS mixprof_hooks_1

#elif defined(_WIN64) && defined(__x86_64__) && defined(__GNUC__)

#define MIXPROF_SECTION_NAME ".mixprof"
#define MIXPROF_LIBRARY_VARIABLE "MIXPROF_LIBRARY"

/* Windows' own, under other names so that they cannot clash with those of windows.h. */
void *mixprof_load_library(const char *) __asm__("LoadLibraryA");
void (*mixprof_find_function(void *, const char *))(void) __asm__("GetProcAddress");
unsigned long mixprof_read_variable(const char *, char *,
                                    unsigned long) __asm__("GetEnvironmentVariableA");

/* Each source file has one, in a section where mixprof sets it as a recording starts and stops.
 * Until then, the file's first region asks whether one is under way. */
struct mixprof_link {
    const struct mixprof_hooks *volatile hooks;
};

static unsigned mixprof_first_begin(const char *name);
static void mixprof_first_end(void);
static void mixprof_first_end_to(unsigned depth);

static const struct mixprof_hooks mixprof_first_hooks = {mixprof_first_begin, mixprof_first_end,
                                                         mixprof_first_end_to};
static struct mixprof_link mixprof_link_1
    __attribute__((section(MIXPROF_SECTION_NAME))) = {&mixprof_first_hooks};

static const struct mixprof_hooks *mixprof_connect(void)
{
    typedef const struct mixprof_hooks *(*finder)(void);
    char path[4096];
    unsigned long size = mixprof_read_variable(MIXPROF_LIBRARY_VARIABLE, path, sizeof path);
    void *library = size > 0 && size < sizeof path ? mixprof_load_library(path) : 0;
    finder find = library ? (finder)mixprof_find_function(library, "mixprof_find_hooks") : 0;
    const struct mixprof_hooks *hooks = find ? find() : 0;
    mixprof_link_1.hooks = hooks;
    return hooks;
}

static unsigned mixprof_first_begin(const char *name)
{
    const struct mixprof_hooks *hooks = mixprof_connect();
    return hooks ? hooks->begin(name) : ~0U;
}

static void mixprof_first_end(void)
{
    const struct mixprof_hooks *hooks = mixprof_connect();
    if (hooks)
        hooks->end();
}

static void mixprof_first_end_to(unsigned depth)
{
    const struct mixprof_hooks *hooks = mixprof_connect();
    if (hooks)
        hooks->end_to(depth);
}

#define MIXPROF_HOOKS mixprof_link_1.hooks

#else
#define MIXPROF_HOOKS ((const struct mixprof_hooks *)0)
#endif

#define MIXPROF_NO_DEPTH (~0U)

static __inline unsigned mixprof_region_begin(const char *name)
{
    const struct mixprof_hooks *hooks = MIXPROF_HOOKS;
    return hooks ? hooks->begin(name) : MIXPROF_NO_DEPTH;
}

static __inline void mixprof_region_end(void)
{
    const struct mixprof_hooks *hooks = MIXPROF_HOOKS;
    if (hooks)
        hooks->end();
}

/* Ends the region whose beginning returned `depth`, and any that are still open inside it. */
static __inline void mixprof_region_end_to(unsigned depth)
{
    const struct mixprof_hooks *hooks = MIXPROF_HOOKS;
    if (hooks)
        hooks->end_to(depth);
}

#define MIXPROF_REGION_BEGIN(name) ((void)mixprof_region_begin(name))
#define MIXPROF_REGION_END() mixprof_region_end()

/* R's own, declared here so that the order of includes does not matter. */
struct SEXPREC;
#ifdef _WIN32
extern __declspec(dllimport) struct SEXPREC *R_BaseEnv;
#else
extern struct SEXPREC *R_BaseEnv;
#endif
struct SEXPREC *R_ParseEvalString(const char *, struct SEXPREC *);
int Rf_asLogical(struct SEXPREC *);
void *(*R_GetCCallable(const char *, const char *))(void);

static __inline int mixprof_call(const char *routine, const char *path)
{
    typedef int (*entry)(const char *);
    if (Rf_asLogical(R_ParseEvalString("requireNamespace('mixprof', quietly = TRUE)", R_BaseEnv)) !=
        1)
        return 0;
    return ((entry)(void (*)(void))R_GetCCallable("mixprof", routine))(path);
}

/* As start_profiling() and stop_profiling() in R, and like any use of R, for its main thread only.
 * They return 1, or print why they failed and return 0; they raise no R error. The profile is saved
 * to `path` unless that is NULL, and is last_profile() in any case. */
static __inline int mixprof_start(const char *path)
{
    return mixprof_call("start", path);
}

static __inline int mixprof_stop(void)
{
    return mixprof_call("stop", 0);
}

#ifdef __cplusplus
}

namespace mixprof
{

/* A region that lasts as long as the object. */
class region
{
  public:
    explicit region(const char *name) : depth(mixprof_region_begin(name))
    {
    }
    ~region()
    {
        mixprof_region_end_to(depth);
    }

  private:
    region(const region &);
    region &operator=(const region &);
    unsigned depth;
};

} // namespace mixprof

#define MIXPROF_JOIN(a, b) a##b
#define MIXPROF_UNIQUE(a, b) MIXPROF_JOIN(a, b)
#define MIXPROF_REGION(name) ::mixprof::region MIXPROF_UNIQUE(mixprof_region_, __LINE__)(name)

#endif
#endif
