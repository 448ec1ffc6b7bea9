#include "report/hot_spots.h"

/* The path goes on to a callee that has at least this share of all the work, and of its caller.
 * Inside library code, which nobody will change, it takes more, unless that calls back. */
enum { WORK_SHARE_DIVISOR = 12, AUTHORED_PERCENT = 25, LIBRARY_PERCENT = 55 };

static bool is_authored(const struct named_function *function)
{
    return function->kind != FUNCTION_RUNTIME && function->has_real_name &&
           !(function->traits & (TRAIT_SUPPORT | TRAIT_GLUE | TRAIT_PLUMBING | TRAIT_BLAS));
}

/* Each node's own share of the work. */
static uint64_t *weigh_nodes(struct hot_spots *spots, const struct call_tree *tree)
{
    vector_each (leaf, &tree->leaves)
        if (category_is_work(leaf->category))
            weight_add(&spots->work, leaf->tally->weight);
        else if (leaf->category != CATEGORY_OVERHEAD)
            spots->loading += leaf->tally->weight.amount;
    spots->leaves_out_loading = spots->work.samples > 0;
    uint64_t *weights = heap_array(tree->nodes.count, sizeof *weights);
    vector_each (leaf, &tree->leaves)
        if (category_is_work(leaf->category) || !spots->leaves_out_loading)
            weights[leaf->node] += leaf->tally->weight.amount;
    return weights;
}

static void score_functions(struct hot_spots *spots, const struct call_tree *tree,
                            const uint64_t *own)
{
    spots->scores = heap_array(tree->index->functions.count, sizeof *spots->scores);
    uint32_t *authors = heap_array(tree->nodes.count, sizeof *authors);
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const struct call_tree_node *node = &tree->nodes.items[i];
        authors[i] =
            is_authored(call_tree_function(tree, i)) ? node->frame.function : authors[node->parent];
        spots->scores[node->frame.function] += own[i];
        if (authors[i] != node->frame.function)
            spots->scores[authors[i]] += own[i];
    }
    free(authors);
}

static void follow_heaviest(const struct call_tree *tree, const uint64_t *own, id_vector *path)
{
    const struct call_tree_node *nodes = tree->nodes.items;
    uint64_t *totals = heap_array(tree->nodes.count, sizeof *totals);
    /* The part of each total that is under someone's function, there or further in. */
    uint64_t *authored = heap_array(tree->nodes.count, sizeof *authored);
    for (uint32_t i = (uint32_t)tree->nodes.count - 1; i > 0; i--) {
        totals[i] += own[i];
        totals[nodes[i].parent] += totals[i];
        authored[nodes[i].parent] +=
            is_authored(call_tree_function(tree, i)) ? totals[i] : authored[i];
    }
    for (uint32_t node = 0; node == 0 || !(call_tree_function(tree, node)->traits & TRAIT_BLAS);) {
        uint32_t best = nodes[node].first_child;
        for (uint32_t child = best; child != 0; child = nodes[child].next_sibling)
            best = totals[child] > totals[best] ? child : best;
        bool is_authored_step = is_authored(call_tree_function(tree, node)) ||
                                is_authored(call_tree_function(tree, best)) ||
                                authored[best] > totals[best] / 2;
        uint64_t percent = is_authored_step ? AUTHORED_PERCENT : LIBRARY_PERCENT;
        if (best == 0 || totals[best] == 0 ||
            (node != 0 &&
             (totals[best] < own[node] || totals[best] < totals[node] / 100 * percent ||
              totals[best] < totals[0] / WORK_SHARE_DIVISOR)))
            break;
        vector_push(path, best);
        node = best;
    }
    free(authored);
    free(totals);
}

/* Of library code, the path keeps the call that the author wrote last, and where it ends. */
static void name_path(struct hot_spots *spots, const struct call_tree *tree, const id_vector *path)
{
    size_t last_authored = 0;
    for (size_t i = 0; i < path->count; i++)
        last_authored =
            is_authored(call_tree_function(tree, path->items[i])) ? i + 1 : last_authored;
    if (last_authored > 0)
        spots->subject = tree->nodes.items[path->items[last_authored - 1]].frame.function;
    bool has_library_call = false;
    for (size_t i = 0; i < path->count; i++) {
        const struct named_function *function = call_tree_function(tree, path->items[i]);
        bool is_passage = function->traits & (TRAIT_GLUE | TRAIT_CALLS_NATIVE);
        bool is_library_call = i >= last_authored && !has_library_call && !is_passage;
        has_library_call |= is_library_call;
        if (!is_authored(function) && !is_library_call && i + 1 < path->count)
            continue;
        /* A wrapper and its namesake are one step, and so is a recursion. */
        if (spots->path.count > 0 &&
            string_equals(call_tree_function(tree, *vector_last(&spots->path))->name,
                          function->name))
            spots->path.count--;
        vector_push(&spots->path, path->items[i]);
    }
}

void hot_spots_init(struct hot_spots *spots, const struct call_tree *tree)
{
    *spots = (struct hot_spots){0};
    uint64_t *own = weigh_nodes(spots, tree);
    score_functions(spots, tree, own);
    id_vector path = {0};
    follow_heaviest(tree, own, &path);
    name_path(spots, tree, &path);
    vector_deinit(&path);
    free(own);
}

void hot_spots_deinit(struct hot_spots *spots)
{
    vector_deinit(&spots->path);
    free(spots->scores);
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(((const struct hot_line *)b)->amount, ((const struct hot_line *)a)->amount);
}

/* Time in a function of the user's that has no lines is no line's: not even its caller's. */
uint32_t *hot_spots_charge_lines(const struct call_tree *tree, bool is_memory, hot_lines *lines)
{
    uint32_t *mine = heap_array(tree->nodes.count, sizeof *mine);
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        mine[i] = frame_is_mine(tree->index, &tree->nodes.items[i].frame)
                      ? i
                      : mine[tree->nodes.items[i].parent];
    uint32_t *numbers = heap_array(tree->leaves.count, sizeof *numbers);
    struct table places = {0};
    vector_each (leaf, &tree->leaves) {
        uint32_t node = mine[leaf->node] || !is_memory ? mine[leaf->node] : leaf->node;
        const struct folded_frame *place = &tree->nodes.items[node].frame;
        if (!category_is_work(leaf->category) || !(frame_has_place(place) || is_memory) ||
            !call_tree_lists(tree, place->function))
            continue;
        /* A line is one row, however many functions are written on it. */
        struct folded_frame key = *place;
        key.function = place->line ? 0 : place->function;
        uint32_t number = table_intern(&places, &key, sizeof key, NULL);
        struct hot_line *line = vector_at(lines, number - 1);
        struct weight weight = leaf->tally->weight;
        *line = (struct hot_line){line->amount > weight.amount ? line->place : *place,
                                  line->samples + (weight.amount ? weight.samples : 0),
                                  line->amount + weight.amount};
        numbers[leaf - tree->leaves.items] = number;
    }
    table_deinit(&places);
    free(mine);
    return numbers;
}

void hot_spots_find_lines(const struct call_tree *tree, hot_lines *lines)
{
    free(hot_spots_charge_lines(tree, metric_is_memory(tree->metric), lines));
    uint64_t least = call_tree_work(tree) / HOT_LINE_DIVISOR;
    vector_sort(lines, compare_lines);
    while (lines->count > 0 && vector_last(lines)->amount <= least)
        lines->count--;
}
