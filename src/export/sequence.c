#include "export/sequence.h"

static int compare_steps(const void *first, const void *second)
{
    const struct step *a = first;
    const struct step *b = second;
    return FIRST_OF(COMPARE(a->leaf->tally->key.thread, b->leaf->tally->key.thread),
                    COMPARE(a->sample->time_ns, b->sample->time_ns), COMPARE(a->sample, b->sample));
}

step_vector sequence_of(const struct call_tree *tree, bool is_by_thread)
{
    const struct sample_totals *totals = tree->totals;
    const struct call_tree_leaf **leaves = heap_array(totals->tallies.count, sizeof *leaves);
    vector_each (leaf, &tree->leaves)
        leaves[leaf->tally - totals->tallies.items] = leaf;
    step_vector steps = {0};
    vector_each (sample, &totals->samples)
        if (leaves[sample->tally])
            vector_push(&steps, (struct step){sample, leaves[sample->tally]});
    free(leaves);
    if (is_by_thread)
        vector_sort(&steps, compare_steps);
    return steps;
}

void sequence_path(const struct call_tree *tree, uint32_t node, id_vector *path)
{
    for (path->count = 0; node != 0; node = tree->nodes.items[node].parent)
        vector_push(path, node);
}
