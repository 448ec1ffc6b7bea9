/* The part of r_probe.h that needs a disassembler, and serves only an agent. */
#include "debuginfo/r_probe.h"
#include "unwind/unwind.h"

void r_probe_vector_allocator(struct object *object, struct patch *patch)
{
    struct branch_analysis analysis;
    branch_analysis_init(&analysis, object, unwind_is_function_start);
    struct analysed_function *function =
        branch_analysis_find(&analysis, object_export(object, "Rf_allocVector3"));
    if (function) {
        function->is_wanted = function->is_entry = true;
        branch_analysis_run(&analysis);
        branch_analysis_plan(&analysis, function, patch);
    }
    branch_analysis_deinit(&analysis);
}
