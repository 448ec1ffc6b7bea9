#include "export/html_parts.h"

struct joint_node {
    uint32_t parent;
    uint32_t function;
    struct change total;
};

/* The two profiles' trees as one. Its functions are the diff's rows, by their numbers, and then
 * those that cannot be compared. */
struct joint_tree {
    const struct diff *diff;
    VECTOR(struct joint_node) nodes;
    struct table node_keys;
    struct table stray_keys;
    VECTOR(struct listed_function {
        const struct profile *profile;
        const struct named_function *function;
    })
    functions;
};

static uint32_t find_function(struct joint_tree *tree, const struct view *view, int side,
                              uint32_t function)
{
    const id_vector *numbers = &tree->diff->numbers[side];
    uint32_t key[] = {(uint32_t)side, function};
    uint32_t number = function < numbers->count ? numbers->items[function] : 0;
    if (number == 0)
        number = (uint32_t)tree->diff->functions.count +
                 table_intern(&tree->stray_keys, key, sizeof key, NULL);
    *vector_at(&tree->functions, number) =
        (struct listed_function){view->profile, &view->roster->functions.items[function]};
    return number;
}

static void add_side(struct joint_tree *tree, int side)
{
    const struct view *lines = tree->diff->views[side];
    for (uint32_t i = 0; i < tree->diff->numbers[side].count; i++)
        if (tree->diff->numbers[side].items[i] != 0)
            find_function(tree, lines, side, i);
    struct view *view = view_create(lines->census, VIEW_FUNCTIONS);
    uint32_t *numbers = heap_array(view->nodes.count, sizeof *numbers);
    vector_at(&tree->nodes, 0)->total.at[side] = view->total;
    for (uint32_t i = 1; i < view->nodes.count; i++) {
        const struct view_node *node = &view->nodes.items[i];
        uint32_t key[] = {numbers[node->parent],
                          find_function(tree, view, side, node->frame.function)};
        numbers[i] = table_intern(&tree->node_keys, key, sizeof key, NULL);
        struct joint_node *joint = vector_at(&tree->nodes, numbers[i]);
        joint->parent = key[0];
        joint->function = key[1];
        weight_add(&joint->total.at[side], node->total);
    }
    free(numbers);
    view_destroy(view);
}

static void write_tree(struct text *json, const struct joint_tree *tree)
{
    json_open(json, "tree", '{');
    json_open(json, "parentSteps", '[');
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        json_integer(json, NULL, i - tree->nodes.items[i].parent);
    json_close(json, ']');
    json_open(json, "frames", '[');
    vector_each (node, &tree->nodes)
        json_integer(json, NULL, node->function);
    json_close(json, ']');
    json_open(json, "marked", '[');
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        if (change_is_real(&tree->diff->judge, &tree->nodes.items[i].total))
            json_integer(json, NULL, i);
    json_close(json, ']');
    json_close(json, '}');
    for (int side = BEFORE; side <= AFTER; side++) {
        json_open(json, side == BEFORE ? "before" : "after", '[');
        vector_each (node, &tree->nodes)
            json_integer(json, NULL, (int64_t)node->total.at[side].amount);
        json_close(json, ']');
    }
}

static void write_functions(struct text *json, const struct joint_tree *tree)
{
    json_open(json, "functions", '[');
    vector_each (listed, &tree->functions) {
        json_open(json, NULL, '{');
        if (listed->function)
            html_describe_function(json, listed->profile, listed->function);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_change(struct text *json, const char *key, const struct change *change)
{
    json_open(json, key, '{');
    json_integer(json, "before", (int64_t)change->at[BEFORE].amount);
    json_integer(json, "after", (int64_t)change->at[AFTER].amount);
    json_integer(json, "error", (int64_t)change_error_amount(change));
    json_flag(json, "isReal", change->is_real);
    json_close(json, '}');
}

static void write_rows(struct text *json, struct page *page, const struct diff *diff,
                       const char *key, const diff_rows *rows)
{
    bool has_calls = rows == &diff->functions && diff_has_calls(diff);
    bool omits_code = diff->views[AFTER]->selection->omits_code;
    json_open(json, key, '[');
    vector_each (row, rows) {
        json_open(json, NULL, '{');
        json_integer(json, "number", row->number);
        json_printable(json, "name", row->function->name);
        json_printable(json, "place", row->place);
        json_printable(json, "text", omits_code ? NULL : row->text);
        if (!omits_code && row->text_path)
            quoted_files_add(page->quoted, row->text_path, row->is_foreign);
        json_flag(json, "isMine", row->function->traits & TRAIT_MINE);
        write_change(json, "self", &row->self);
        write_change(json, "total", &row->total);
        if (has_calls &&
            (calls_are_known(row->calls[BEFORE]) || calls_are_known(row->calls[AFTER]))) {
            json_open(json, "calls", '[');
            for (int side = BEFORE; side <= AFTER; side++) {
                json_open(json, NULL, '{');
                html_describe_calls(json, page, row->calls[side]);
                json_close(json, '}');
            }
            json_close(json, ']');
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

void html_write_diff(struct text *out, const struct html_request *request, const struct diff *diff)
{
    struct joint_tree tree = {diff};
    add_side(&tree, BEFORE);
    add_side(&tree, AFTER);
    struct page page = html_page(request);
    struct text json = {0};
    json_open(&json, NULL, '{');
    json_printable(&json, "title",
                   request->speaks_r ? "Before and after"
                                     : arena_format(&page.scratch, "From %s to %s",
                                                    diff->views[BEFORE]->profile->path,
                                                    diff->views[AFTER]->profile->path));
    json_open(&json, "metric", '{');
    html_describe_metric(&json, diff->views[AFTER]->metric);
    json_close(&json, '}');
    diff_write_overview(&page, diff);
    html_write_lines(&json, "overview", &page);
    write_functions(&json, &tree);
    write_tree(&json, &tree);

    write_rows(&json, &page, diff, "functionRows", &diff->functions);
    write_rows(&json, &page, diff, "lineRows", &diff->lines);
    json_close(&json, '}');
    html_start(out, request->template);
    html_add_block(out, "diff", &json);
    html_finish(out, request->template);
    page_deinit(&page);
    vector_deinit(&tree.nodes);
    vector_deinit(&tree.functions);
    table_deinit(&tree.node_keys);
    table_deinit(&tree.stray_keys);
}
