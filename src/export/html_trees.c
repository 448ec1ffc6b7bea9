#include "export/html_parts.h"
#include "report/recursion.h"

/* In the order of the blocks' numbers. */
static const enum view_detail variants[] = {0, VIEW_MINE, VIEW_RAW, VIEW_MINE | VIEW_RAW};

static uint32_t tally_index(const struct view *view, const struct view_leaf *leaf)
{
    return (uint32_t)(leaf->tally - view->census->tallies.items);
}

/* A pattern may match a frame that only a raw view has, so each view may bring stacks. */
static void find_stacks(struct html_stacks *stacks, struct table *keys, const struct view *view)
{
    vector_each (leaf, &view->leaves) {
        const struct tally_key *tally = &leaf->tally->key;
        uint32_t key[] = {tally->fold.anchor, tally->fold.stack, tally->marks & MARK_LAUNCHER};
        bool is_new;
        stacks->numbers[tally_index(view, leaf)] = table_intern(keys, key, sizeof key, &is_new);
        if (is_new) {
            vector_push(&stacks->tallies, tally_index(view, leaf));
            vector_push(&stacks->categories, leaf->category);
            vector_push(&stacks->are_copies, leaf->is_copy);
        }
    }
}

/* Each is given as a step from the one before. `numbers`, if given, maps the view's nodes. */
static void write_leaves(struct text *json, const struct html_stacks *stacks,
                         const struct view *view, const uint32_t *numbers)
{
    uint32_t *nodes = heap_array(view->census->tallies.count, sizeof *nodes);
    vector_each (leaf, &view->leaves)
        nodes[tally_index(view, leaf)] = numbers ? numbers[leaf->node] : leaf->node;
    json_open(json, "leafSteps", '[');
    int64_t last = 0;
    vector_each (tally, &stacks->tallies) {
        json_integer(json, NULL, nodes[*tally] - last);
        last = nodes[*tally];
    }
    json_close(json, ']');
    free(nodes);
}

static void write_view(struct text *json, const char *key, struct html_stacks *stacks,
                       const struct view *view)
{
    json_open(json, key, '{');
    json_open(json, "parentSteps", '[');
    for (uint32_t i = 0; i < view->nodes.count; i++)
        json_integer(json, NULL, i - view->nodes.items[i].parent);
    json_close(json, ']');
    json_open(json, "frames", '[');
    vector_each (node, &view->nodes)
        json_integer(json, NULL,
                     view->detail & VIEW_LINES
                         ? table_intern(&stacks->places, &node->frame, sizeof node->frame, NULL) - 1
                         : node->frame.function);
    json_close(json, ']');
    write_leaves(json, stacks, view, NULL);
    json_close(json, '}');
}

static void write_calls(struct text *json, const struct html_stacks *stacks,
                        const struct view *view)
{
    calls tree = {0};
    uint32_t *numbers = recursion_collapse(view, &tree);
    json_open(json, "calls", '{');
    json_open(json, "parentSteps", '[');
    for (uint32_t i = 0; i < tree.count; i++)
        json_integer(json, NULL, i - tree.items[i].parent);
    json_close(json, ']');
    json_open(json, "frames", '[');
    vector_each (call, &tree)
        json_integer(json, NULL, call->function);
    json_close(json, ']');
    json_open(json, "marked", '[');
    for (uint32_t i = 1; i < tree.count; i++)
        if (tree.items[i].is_recursive)
            json_integer(json, NULL, i);
    json_close(json, ']');
    write_leaves(json, stacks, view, numbers);
    json_close(json, '}');
    free(numbers);
    vector_deinit(&tree);
}

void html_add_trees(struct text *out, const struct census *census, struct html_stacks *stacks)
{
    *stacks = (struct html_stacks){heap_array(census->tallies.count, sizeof *stacks->numbers)};
    struct table keys = {0};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        struct text json = {0};
        json_open(&json, NULL, '{');
        struct view *view = view_create(census, variants[i]);
        find_stacks(stacks, &keys, view);
        write_view(&json, "functions", stacks, view);
        write_calls(&json, stacks, view);
        view_destroy(view);
        view = view_create(census, variants[i] | VIEW_LINES);
        write_view(&json, "lines", stacks, view);
        view_destroy(view);
        json_close(&json, '}');
        char *name = heap_format("trees-%zu", i);
        html_add_block(out, name, &json);
        free(name);
    }
    table_deinit(&keys);
}

void html_stacks_deinit(struct html_stacks *stacks)
{
    free(stacks->numbers);
    vector_deinit(&stacks->tallies);
    vector_deinit(&stacks->categories);
    vector_deinit(&stacks->are_copies);
    table_deinit(&stacks->places);
}
