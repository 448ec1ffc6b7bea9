/* Signal-safe. */
#include "rstack/r_layout.h"

#include "base/macros.h"

#include "base/guest.h"

const struct r_layout r_layouts[] = {
    {R_VERSION_NUMBER(4, 0), R_VERSION_NUMBER(4, 3), .promises = R_CONTEXT_BODY + 0x80,
     .srcref = R_CONTEXT_BODY + 0x98},
    {R_VERSION_NUMBER(4, 4), R_VERSION_NUMBER(4, 6), .relative_pc = R_CONTEXT_BODY + 0x70,
     .promises = R_CONTEXT_BODY + 0x88, .srcref = R_CONTEXT_BODY + 0xa8},
};

const size_t r_layout_count = COUNT_OF(r_layouts);

const char *const r_export_names[R_EXPORT_COUNT] = {
    [R_EXPORT_CONTEXT] = "R_GlobalContext",       [R_EXPORT_SRCREF] = "R_Srcref",
    [R_EXPORT_IN_BYTECODE] = "R_InBCInterpreter", [R_EXPORT_GLOBAL_ENVIRONMENT] = "R_GlobalEnv",
    [R_EXPORT_BASE_ENVIRONMENT] = "R_BaseEnv",    [R_EXPORT_BASE_NAMESPACE] = "R_BaseNamespace",
    [R_EXPORT_FUNCTION_TABLE] = "R_FunTab",       [R_EXPORT_PROTECT_STACK] = "R_PPStack",
    [R_EXPORT_PROTECT_TOP] = "R_PPStackTop",      [R_EXPORT_EVAL] = "Rf_eval",
    [R_EXPORT_SETUP] = "setup_Rmainloop",
};
