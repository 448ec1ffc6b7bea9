#include "report/tree.h"

#include "report/recursion.h"

/* Bottom-up, a leaf's time on its way to the root. */
struct climber {
    uint32_t call;
    uint32_t function; /* the call's */
    uint64_t amount;
};

/* A node that is still to be listed: one call, or bottom-up the climbers that are at one function.
 */
struct pending {
    struct tree_node node;
    uint32_t first;
    uint32_t end;
};

struct lister {
    calls shown;
    uint64_t least_amount;
    VECTOR(struct climber) climbers;
    VECTOR(struct pending) pending;
};

static void offer(struct lister *lister, struct pending pending)
{
    if (pending.node.total >= MAX(lister->least_amount, 1))
        vector_push(&lister->pending, pending);
}

static void offer_callees(struct lister *lister, uint32_t parent, uint32_t depth)
{
    const struct call *shown = lister->shown.items;
    for (uint32_t i = shown[parent].first_child; i != 0; i = shown[i].next_sibling)
        offer(lister, (struct pending){{shown[i].function, depth, shown[i].is_recursive,
                                        shown[i].self, shown[i].total},
                                       i});
}

static int compare_climbers(const void *a, const void *b)
{
    return COMPARE(((const struct climber *)a)->function, ((const struct climber *)b)->function);
}

/* Only the branches that will be shown are ever followed. */
static void offer_callers(struct lister *lister, uint32_t first, uint32_t end, uint32_t depth)
{
    struct climber *climbers = lister->climbers.items;
    bool is_sorted = true;
    for (uint32_t i = first; i < end; i++) {
        climbers[i].call =
            depth > 0 ? lister->shown.items[climbers[i].call].parent : climbers[i].call;
        climbers[i].function = lister->shown.items[climbers[i].call].function;
        is_sorted &= i == first || climbers[i - 1].function <= climbers[i].function;
    }
    if (!is_sorted)
        sort_items(climbers + first, end - first, sizeof *climbers, compare_climbers);
    while (first < end) {
        struct pending group = {{climbers[first].function, depth}, first, first};
        for (; group.end < end && climbers[group.end].function == group.node.function;
             group.end++) {
            group.node.total += climbers[group.end].amount;
            group.node.is_recursive |= lister->shown.items[climbers[group.end].call].is_recursive;
        }
        group.node.self = depth == 0 ? group.node.total : 0;
        if (group.node.function != 0)
            offer(lister, group);
        first = group.end;
    }
}

static int compare_pending(const void *first, const void *second)
{
    const struct tree_node *a = &((const struct pending *)first)->node;
    const struct tree_node *b = &((const struct pending *)second)->node;
    return FIRST_OF(COMPARE(a->total, b->total), COMPARE(b->function, a->function));
}

static void expand(struct lister *lister, enum tree_direction direction, uint32_t first,
                   uint32_t end, uint32_t depth)
{
    size_t before = lister->pending.count;
    if (direction == TREE_TOP_DOWN)
        offer_callees(lister, first, depth);
    else
        offer_callers(lister, first, end, depth);
    if (lister->pending.count > before)
        sort_items(lister->pending.items + before, lister->pending.count - before,
                   sizeof(struct pending), compare_pending);
}

void tree_find(const struct call_tree *tree, enum tree_direction direction, double least_share,
               tree_nodes *nodes)
{
    struct lister lister = {.least_amount = (uint64_t)(least_share * (double)tree->total.amount)};
    free(recursion_collapse(tree, &lister.shown));
    for (uint32_t i = 1; direction == TREE_BOTTOM_UP && i < lister.shown.count; i++)
        if (lister.shown.items[i].self > 0)
            vector_push(&lister.climbers,
                        (struct climber){i, .amount = lister.shown.items[i].self});
    expand(&lister, direction, 0, (uint32_t)lister.climbers.count, 0);
    while (lister.pending.count > 0) {
        struct pending next = lister.pending.items[--lister.pending.count];
        vector_push(nodes, next.node);
        expand(&lister, direction, next.first, next.end, next.node.depth + 1);
    }
    vector_deinit(&lister.shown);
    vector_deinit(&lister.climbers);
    vector_deinit(&lister.pending);
}
