#include "profile/selection.h"

const char *const filter_names[FILTER_COUNT] = {
    "focus", "ignore", "hide", "function", "package", "library", "region", "thread", "process"};

bool selection_is_narrow(const struct selection *selection)
{
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        if (filter != FILTER_HIDE &&
            (filter != FILTER_FUNCTION || selection->focuses_on_functions) &&
            selection->filters[filter].count > 0)
            return true;
    return selection->from_ns != 0 || selection->to_ns != 0;
}

void selection_deinit(struct selection *selection)
{
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        vector_deinit(&selection->filters[filter]);
    vector_deinit(&selection->my_packages);
    vector_deinit(&selection->source_paths);
}
