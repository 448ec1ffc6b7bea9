#include "debuginfo/r_probe.h"

#include "arch/arch.h"
#include "profile/packages.h"

enum {
    WORD = sizeof(uint64_t),
    CONTEXT_WORDS = 128,
    ROUTINE_NAME_LIMIT = 256,
    ROUTINE_LIMIT = 1 << 16,
    HELPER_DEPTH = 2,
};

char *r_probe_version(const char *root, const char *r_home)
{
    char *folder = heap_format("%s/library/base", r_home);
    char *version = description_version(root, folder);
    free(folder);
    return version;
}

/* Fills in, for each word of a context, the variable that is copied to it. */
static void note_copy(void *context, struct value address, struct value value)
{
    uint64_t *variables = context;
    if (address.kind == VALUE_ARGUMENT && address.number / WORD < CONTEXT_WORDS &&
        address.number % WORD == 0 && value.kind == VALUE_VARIABLE)
        variables[address.number / WORD] = value.number;
}

static uint32_t version_number(const char *version)
{
    if (!version)
        return 0;
    char *rest;
    unsigned long major = strtoul(version, &rest, 10);
    return (uint32_t)R_VERSION_NUMBER(major, *rest ? strtoul(rest + 1, NULL, 10) : 0);
}

struct error *r_probe_internals(struct object *object, const char *version,
                                struct r_internals *internals)
{
    uint32_t number = version_number(version);
    if (number != 0 && number < r_layouts[0].first_version)
        return error_failure("R %s is older than 4.0, the first that mixprof can read", version);
    uint64_t variables[CONTEXT_WORDS] = {0};
    arch_interpret(object, object_export(object, "Rf_begincontext"),
                   &(struct code_observer){.store = note_copy, .context = variables});
    uint64_t srcref = object_export(object, r_export_names[R_EXPORT_SRCREF]);

    bool saves_srcref = false;
    for (size_t i = 0; i < CONTEXT_WORDS; i++)
        saves_srcref |= srcref != 0 && variables[i] == srcref;

    /* A version that the table knows is trusted even where the code cannot be followed. */
    const struct r_layout *chosen = NULL;
    for (const struct r_layout *layout = r_layouts; layout < r_layouts + r_layout_count; layout++) {
        uint64_t copied = variables[layout->srcref / WORD];
        bool is_listed = number >= layout->first_version && number <= layout->last_version;
        if (copied || saves_srcref ? copied == srcref : is_listed)
            chosen = layout;
    }
    if (!chosen)
        return error_failure("this version of mixprof does not know the insides of R %s",
                             version ? version : "in this process");
    *internals = (struct r_internals){
        .layout = *chosen,
        .bytecode =
            FIRST_OF(variables[R_CONTEXT_BYTECODE / WORD], object_export(object, "R_BCbody")),
        .bytecode_pc =
            FIRST_OF(variables[R_CONTEXT_BYTECODE_PC / WORD], object_export(object, "R_BCpc")),
        .promises = variables[chosen->promises / WORD],
    };
    return NULL;
}

static void note_first_call(void *context, const struct observed_call *call)
{
    uint64_t *first = context;
    if (*first == 0 && !call->symbol)
        *first = call->target;
}

static uint64_t first_callee(struct object *object, const char *name)
{
    uint64_t callee = 0;
    arch_interpret(object, object_export(object, name),
                   &(struct code_observer){.call = note_first_call, .context = &callee});
    return callee;
}

/* R_gc sets a counter, calls the collector and runs finalizers. */
uint64_t r_probe_collector(struct object *object)
{
    return first_callee(object, "R_gc");
}

uint64_t r_probe_duplicator(struct object *object)
{
    return first_callee(object, "Rf_duplicate");
}

struct routine_search {
    struct object *object;
    void (*visit)(void *visitor, const char *name, uint64_t address, bool is_fortran);
    void *visitor;
    int depth;
};

/* R_registerRoutines' arguments after the first. Each row starts with a name and a function. */
static const struct routine_table {
    size_t row_size;
    bool is_fortran;
} routine_tables[] = {{32, false}, {24, false}, {32, true}, {24, false}};

static void read_routines(const struct routine_search *search, const struct routine_table *table,
                          uint64_t row)
{
    struct object *object = search->object;
    for (int i = 0; i < ROUTINE_LIMIT; i++, row += table->row_size) {
        uint64_t name_address = object_pointer(object, row);
        struct span name = memory_string(&object->memory, name_address, ROUTINE_NAME_LIMIT);
        if (name_address == 0 || name.size == 0)
            return;
        search->visit(search->visitor, name.bytes, object_pointer(object, row + WORD),
                      table->is_fortran);
    }
}

static void note_registration(void *context, const struct observed_call *call)
{
    struct routine_search *search = context;
    if (call->symbol && string_equals(call->symbol, "R_registerRoutines")) {
        for (size_t i = 0; i < COUNT_OF(routine_tables); i++)
            if (call->arguments[i + 1].kind == VALUE_CONSTANT && call->arguments[i + 1].number != 0)
                read_routines(search, &routine_tables[i], call->arguments[i + 1].number);
    } else if (call->target != 0 && search->depth < HELPER_DEPTH &&
               (search->depth == 0 || call->arguments[0].kind == VALUE_ARGUMENT)) {
        /* A helper that registers routines is passed the DllInfo. */
        search->depth++;
        arch_interpret(search->object, call->target,
                       &(struct code_observer){.call = note_registration, .context = search});
        search->depth--;
    }
}

static void trace_initialiser(void *visitor, struct exported symbol)
{
    if (string_starts_with(symbol.name, "R_init_") && symbol.kind == EXPORT_FUNCTION)
        note_registration(visitor, &(struct observed_call){symbol.address});
}

void r_probe_routines(struct object *object,
                      void (*visit)(void *visitor, const char *name, uint64_t address,
                                    bool is_fortran),
                      void *visitor)
{
    object_each_export(object, trace_initialiser, &(struct routine_search){object, visit, visitor});
}
