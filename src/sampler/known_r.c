#include "sampler/known_r.h"

#include "debuginfo/r_probe.h"

struct known_r probe_r(struct object *object, const struct entry_process *process)
{
    struct known_r r = {r_probe_version(process->root, process->r_home)};
    struct error *error = object ? r_probe_internals(object, r.version, &r.internals)
                                 : error_failure("cannot read %s", process->r_library);
    if (error)
        r.problem = heap_format("R functions are missing: %s.", error->message);
    error_destroy(error);
    return r;
}

struct r_internals place_internals(struct r_internals internals, uintptr_t bias)
{
    uintptr_t *variables[] = {&internals.bytecode, &internals.bytecode_pc, &internals.promises};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        *variables[i] += *variables[i] ? bias : 0;
    return internals;
}
