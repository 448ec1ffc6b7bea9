/* A DLL with the shape of those parts of R 4.4 that r_probe.h looks at. With EXTRA_FIELD, its
 * contexts have a layout that no R has. */
#include <setjmp.h>
#include <stddef.h>

struct context {
    struct context *next;
    int flags;
    struct {
        jmp_buf registers;
        int has_mask;
        int mask;
    } jump;
    int protect_top;
    int depth;
    void *objects[9];
    int switches[3];
    void *bytecode;
    void *bytecode_pc;
    ptrdiff_t relative_pc;
    void *handlers[2];
    void *promises;
    void *stack[3];
#ifdef EXTRA_FIELD
    void *extra;
#endif
    void *srcref;
};

#define EXPORTED __declspec(dllexport)

EXPORTED void *R_Srcref;
EXPORTED struct context *R_GlobalContext;
void *bytecode;
void *bytecode_pc;
void *promises;
int depth;

__attribute__((noipa)) static ptrdiff_t collect(int generation)
{
    return depth += generation;
}

EXPORTED void Rf_begincontext(struct context *context, int flags, void *call, void *environment,
                              void *caller)
{
    context->depth = depth;
    context->relative_pc = collect(0);
    context->bytecode_pc = bytecode_pc;
    context->bytecode = bytecode;
    context->flags = flags;
    context->objects[2] = caller;
    context->objects[3] = call;
    context->objects[4] = environment;
    context->objects[6] = NULL;
    context->promises = promises;
    context->srcref = R_Srcref;
    context->next = R_GlobalContext;
    R_GlobalContext = context;
}

EXPORTED void R_gc(void)
{
    depth = 2;
    collect(1);
    depth++;
}

EXPORTED int R_registerRoutines(void)
{
    return 1;
}

EXPORTED int R_useDynamicSymbols(void)
{
    return 0;
}
