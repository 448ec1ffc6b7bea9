#include "report/calls.h"

struct finder {
    uint32_t *node_edges; /* for each node, its edge's number, or 0 */
    id_vector depths;     /* for each edge, how often it is on the path being walked */
};

static void leave_node(void *state, uint32_t node)
{
    struct finder *finder = state;
    --*vector_at(&finder->depths, finder->node_edges[node]);
}

static int compare_edges(const void *first, const void *second)
{
    const struct edge *a = first;
    const struct edge *b = second;
    return FIRST_OF(COMPARE(b->total, a->total), COMPARE(b->calls, a->calls),
                    COMPARE(a->caller, b->caller), COMPARE(a->callee, b->callee));
}

/* For each function, the builtin that samples show calling it: 0 if there is none, and UINT32_MAX
 * if R calls it in several ways. */
static uint32_t *find_entrances(const struct call_tree *tree, const edges *found)
{
    uint32_t *entrances = heap_array(tree->index->functions.count, sizeof *entrances);
    vector_each (edge, found) {
        const struct named_function *caller = &tree->index->functions.items[edge->caller];
        if (caller->kind != FUNCTION_NATIVE)
            entrances[edge->callee] =
                entrances[edge->callee] == 0 && (caller->traits & TRAIT_CALLS_NATIVE) ? edge->caller
                                                                                      : UINT32_MAX;
    }
    return entrances;
}

static void add_counts(const struct call_tree *tree, const bool *is_kept, struct table *keys,
                       edges *found)
{
    uint32_t *entrances = find_entrances(tree, found);
    vector_each (pair, &tree->totals->counts.pairs) {
        uint32_t key[] = {pair->caller, pair->callee};
        if (key[0] == RUNTIME_INTERPRETER && entrances[key[1]] != 0 &&
            entrances[key[1]] != UINT32_MAX)
            key[0] = entrances[key[1]];
        if (!call_tree_keeps(tree, key[0]) || !call_tree_keeps(tree, key[1]) ||
            (is_kept && !(is_kept[key[0]] && is_kept[key[1]])))
            continue;
        struct edge *edge = vector_at(found, table_intern(keys, key, sizeof key, NULL) - 1);
        edge->caller = key[0];
        edge->callee = key[1];
        edge->calls += pair->count;
        edge->kind = pair->kind;
    }
    free(entrances);
}

void calls_find(const struct call_tree *tree, const bool *is_kept, edges *found)
{
    struct finder finder = {heap_array(tree->nodes.count, sizeof *finder.node_edges)};
    uint32_t *kept_nodes = heap_array(tree->nodes.count, sizeof *kept_nodes); /* the nearest */
    struct table keys = {0};
    for (uint32_t i = 0; (i = call_tree_next(tree, i, leave_node, &finder));) {
        const struct call_tree_node *node = &tree->nodes.items[i];
        uint32_t above = kept_nodes[node->parent];
        uint32_t key[] = {tree->nodes.items[above].frame.function, node->frame.function};
        kept_nodes[i] = !is_kept || is_kept[key[1]] ? i : above;
        uint32_t number =
            kept_nodes[i] == i && above != 0 ? table_intern(&keys, key, sizeof key, NULL) : 0;
        finder.node_edges[i] = number;
        bool is_outermost = ++*vector_at(&finder.depths, number) == 1;
        if (number == 0)
            continue;
        struct edge *edge = vector_at(found, number - 1);
        uint64_t amount = is_outermost ? node->total.amount : 0;
        *edge = (struct edge){key[0], key[1], edge->self + node->self.amount, edge->total + amount,
                              edge->direct + (above == node->parent ? amount : 0)};
    }
    add_counts(tree, is_kept, &keys, found);
    vector_sort(found, compare_edges);
    table_deinit(&keys);
    free(kept_nodes);
    free(finder.node_edges);
    vector_deinit(&finder.depths);
}
