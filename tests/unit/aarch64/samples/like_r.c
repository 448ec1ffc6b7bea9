/* The things that mixprof looks for in R and in a package, in the shapes that they have there. */
#include <setjmp.h>
#include <stddef.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define APART __attribute__((noipa))

/* The fields of R 4.2's contexts that matter are at their places. */
struct context {
    struct context *next;
    int flags;
    sigjmp_buf jump;
    int protect_top;
    void *arguments, *function, *caller, *call, *environment;
    void *others[6];
    void *bytecode, *bytecode_pc, *handlers, *restarts, *promises;
    void *more[2];
    void *srcref;
};

void *R_Srcref;
struct context *R_GlobalContext;
HIDDEN void *bytecode, *bytecode_pc, *handlers, *restarts, *promises;
int elsewhere(void *);

void Rf_begincontext(struct context *context, int flags, void *call)
{
    context->protect_top = elsewhere(call);
    context->bytecode = bytecode;
    context->bytecode_pc = bytecode_pc;
    context->handlers = handlers;
    context->restarts = restarts;
    context->promises = promises;
    context->srcref = R_Srcref;
    context->flags = flags;
    context->next = R_GlobalContext;
    R_GlobalContext = context;
}

APART static void collect(size_t wanted)
{
    elsewhere(&wanted);
}

void R_gc(void)
{
    elsewhere(NULL);
    collect(0);
    elsewhere(NULL);
}

APART static int first(void)
{
    return 1;
}

APART int second(void)
{
    return 2;
}

static const struct {
    const char *name;
    int (*function)(void);
    int argument_count;
} call_routines[] = {{"first", first}, {"second", second}, {NULL}};

static const struct {
    const char *name;
    int (*function)(void);
    int argument_count;
    void *types;
} fortran_routines[] = {{"third", first}, {NULL}};

int R_registerRoutines(void *, const void *, const void *, const void *, const void *);

APART void register_all(void *library)
{
    R_registerRoutines(library, NULL, call_routines, fortran_routines, NULL);
}

void R_init_sample(void *library)
{
    elsewhere(library);
    register_all(library);
}

/* For the test to find what has no symbol. */
void *const variables[] = {&bytecode, &bytecode_pc, &promises};
void (*const collector)(size_t) = collect;
int (*const first_routine)(void) = first;
