#include "report/tree.h"

enum { LONGEST_CYCLE = 16 };

/* A node of the view's tree, once its recursions are collapsed. */
struct call {
    uint32_t parent;
    uint32_t function;
    bool is_recursive;
    uint64_t self_ns;
    uint64_t total_ns;
    uint32_t first_child;
    uint32_t next_sibling;
};

typedef VECTOR(struct call) calls;

/* The call that `function`, called from `parent`, repeats: it must complete a second round of the
 * same calls. So lapply > f > lapply > g stays as it is, and g is not put under the first lapply.
 */
static uint32_t find_repeat(const calls *tree, uint32_t parent, uint32_t function)
{
    uint32_t earlier = parent;
    for (int length = 1; length <= LONGEST_CYCLE && earlier != 0; length++) {
        int matched = tree->items[earlier].function == function;
        for (uint32_t a = parent, b = tree->items[earlier].parent;
             matched > 0 && matched < length && b != 0 &&
             tree->items[a].function == tree->items[b].function;
             a = tree->items[a].parent, b = tree->items[b].parent)
            matched++;
        if (matched == length)
            return earlier;
        earlier = tree->items[earlier].parent;
    }
    return 0;
}

static void collapse(const struct view *view, calls *tree)
{
    struct table keys = {0};
    uint32_t *numbers = heap_array(view->nodes.count, sizeof *numbers);
    vector_push(tree, (struct call){0});
    for (uint32_t i = 1; i < view->nodes.count; i++) {
        const struct view_node *node = &view->nodes.items[i];
        uint32_t key[] = {numbers[node->parent], node->frame.function};
        numbers[i] = view_lists(view, key[1]) ? find_repeat(tree, key[0], key[1]) : key[0];
        tree->items[numbers[i]].is_recursive |= view_lists(view, key[1]);
        bool is_new = false;
        if (numbers[i] == 0 && view_lists(view, key[1]))
            numbers[i] = table_intern(&keys, key, sizeof key, &is_new);
        if (is_new)
            vector_push(tree, (struct call){key[0], key[1]});
        tree->items[numbers[i]].self_ns += node->self.ns;
    }
    for (uint32_t i = (uint32_t)tree->count - 1; i > 0; i--) {
        struct call *call = &tree->items[i];
        struct call *parent = &tree->items[call->parent];
        call->total_ns += call->self_ns;
        parent->total_ns += call->total_ns;
        call->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    free(numbers);
    table_deinit(&keys);
}

/* Bottom-up, a leaf's time on its way to the root. */
struct climber {
    uint32_t call;
    uint32_t function; /* the call's */
    uint64_t ns;
};

/* A node that is still to be listed: one call, or bottom-up the climbers that are at one function.
 */
struct pending {
    struct tree_node node;
    uint32_t first;
    uint32_t end;
};

struct lister {
    calls tree;
    uint64_t least_ns;
    VECTOR(struct climber) climbers;
    VECTOR(struct pending) pending;
};

static void offer(struct lister *lister, struct pending pending)
{
    if (pending.node.total_ns >= MAX(lister->least_ns, 1))
        vector_push(&lister->pending, pending);
}

static void offer_callees(struct lister *lister, uint32_t parent, uint32_t depth)
{
    const struct call *tree = lister->tree.items;
    for (uint32_t i = tree[parent].first_child; i != 0; i = tree[i].next_sibling)
        offer(lister, (struct pending){{tree[i].function, depth, tree[i].is_recursive,
                                        tree[i].self_ns, tree[i].total_ns},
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
            depth > 0 ? lister->tree.items[climbers[i].call].parent : climbers[i].call;
        climbers[i].function = lister->tree.items[climbers[i].call].function;
        is_sorted &= i == first || climbers[i - 1].function <= climbers[i].function;
    }
    if (!is_sorted)
        qsort(climbers + first, end - first, sizeof *climbers, compare_climbers);
    while (first < end) {
        struct pending group = {{climbers[first].function, depth}, first, first};
        for (; group.end < end && climbers[group.end].function == group.node.function;
             group.end++) {
            group.node.total_ns += climbers[group.end].ns;
            group.node.is_recursive |= lister->tree.items[climbers[group.end].call].is_recursive;
        }
        group.node.self_ns = depth == 0 ? group.node.total_ns : 0;
        if (group.node.function != 0)
            offer(lister, group);
        first = group.end;
    }
}

static int compare_pending(const void *first, const void *second)
{
    const struct tree_node *a = &((const struct pending *)first)->node;
    const struct tree_node *b = &((const struct pending *)second)->node;
    return COMPARE(a->total_ns, b->total_ns) ?: COMPARE(b->function, a->function);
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
        qsort(lister->pending.items + before, lister->pending.count - before,
              sizeof(struct pending), compare_pending);
}

void tree_find(const struct view *view, enum tree_direction direction, double least_share,
               tree_nodes *nodes)
{
    struct lister lister = {.least_ns = (uint64_t)(least_share * (double)view->total.ns)};
    collapse(view, &lister.tree);
    for (uint32_t i = 1; direction == TREE_BOTTOM_UP && i < lister.tree.count; i++)
        if (lister.tree.items[i].self_ns > 0)
            vector_push(&lister.climbers, (struct climber){i, .ns = lister.tree.items[i].self_ns});
    expand(&lister, direction, 0, (uint32_t)lister.climbers.count, 0);
    while (lister.pending.count > 0) {
        struct pending next = lister.pending.items[--lister.pending.count];
        vector_push(nodes, next.node);
        expand(&lister, direction, next.first, next.end, next.node.depth + 1);
    }
    vector_deinit(&lister.tree);
    vector_deinit(&lister.climbers);
    vector_deinit(&lister.pending);
}
