#include "export/sequence.h"

static int compare_steps(const void *first, const void *second)
{
    const struct step *a = first;
    const struct step *b = second;
    return COMPARE(a->leaf->tally->key.thread, b->leaf->tally->key.thread)
               ?: COMPARE(a->sample->time_ns, b->sample->time_ns) ?: COMPARE(a->sample, b->sample);
}

step_vector sequence_of(const struct view *view, bool is_by_thread)
{
    const struct census *census = view->census;
    const struct view_leaf **leaves = heap_array(census->tallies.count, sizeof *leaves);
    vector_each (leaf, &view->leaves)
        leaves[leaf->tally - census->tallies.items] = leaf;
    step_vector steps = {0};
    vector_each (sample, &census->samples)
        if (leaves[sample->tally])
            vector_push(&steps, (struct step){sample, leaves[sample->tally]});
    free(leaves);
    if (is_by_thread)
        vector_sort(&steps, compare_steps);
    return steps;
}

void sequence_path(const struct view *view, uint32_t node, id_vector *path)
{
    for (path->count = 0; node != 0; node = view->nodes.items[node].parent)
        vector_push(path, node);
}
