#include "export/callgrind.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/version.h"

/* Readers add up the costs of the calls to a function for its total, so in a recursion only the
 * outermost call has any. They take a call that was made 0 times for a line's own cost, so one that
 * was not counted is written as made once. */

struct cost {
    struct folded_frame place;
    uint32_t callee; /* 0 for the line's own cost */
    uint64_t amount;
    uint64_t calls;
};

struct costs {
    const struct call_tree *tree;
    struct table keys;
    VECTOR(struct cost) list;
    /* For a caller and a callee as stacks show them, the cost of a site where they were counted. */
    struct table pairs;
    id_vector pair_costs;
    uint32_t *depths; /* of each function on the path being walked */
};

static struct cost *find_cost(struct costs *all, struct folded_frame place, uint32_t callee)
{
    struct cost key = {{place.function, place.line ? place.source : 0, place.line}, callee};
    size_t size = offsetof(struct cost, callee) + sizeof callee;
    bool is_new;
    uint32_t number = table_intern(&all->keys, &key, size, &is_new);
    if (is_new)
        vector_push(&all->list, key);
    return &all->list.items[number - 1];
}

static void add_sites(struct costs *all)
{
    const struct call_tree *tree = all->tree;
    vector_each (site, &tree->totals->counts.sites) {
        if (!call_tree_keeps(tree, site->caller.function) || !call_tree_keeps(tree, site->callee))
            continue;
        struct cost *cost = find_cost(all, site->caller, site->callee);
        cost->calls += site->count;
        uint32_t key[] = {FIRST_OF(site->origin, site->caller.function), site->callee};
        *vector_at(&all->pair_costs, table_intern(&all->pairs, key, sizeof key, NULL)) =
            (uint32_t)(cost - all->list.items);
    }
}

/* The time of a counted call goes where its count is. If that is with a function that stacks do not
 * show, as after a tail call or inside the interpreter, the time is led through that function. */
static void add_call(struct costs *all, struct folded_frame place, uint32_t callee, uint64_t amount,
                     bool may_reroute)
{
    bool is_native = all->tree->index->functions.items[place.function].kind == FUNCTION_NATIVE;
    uint32_t key[] = {is_native ? place.function : RUNTIME_INTERPRETER, callee};
    uint32_t pair = table_find(&all->pairs, key, sizeof key);
    struct cost *cost = find_cost(all, place, callee);
    if (cost->calls == 0 && pair != 0 && may_reroute)
        cost = &all->list.items[all->pair_costs.items[pair]];
    cost->amount += amount;
    if (cost->place.function != place.function && all->depths[cost->place.function] == 0)
        add_call(all, place, cost->place.function, amount, false);
}

static void leave_node(void *state, uint32_t node)
{
    struct costs *all = state;
    all->depths[all->tree->nodes.items[node].frame.function]--;
}

static void add_nodes(struct costs *all)
{
    const struct call_tree_node *nodes = all->tree->nodes.items;
    for (uint32_t i = 0; (i = call_tree_next(all->tree, i, leave_node, all));) {
        const struct call_tree_node *node = &nodes[i];
        find_cost(all, node->frame, 0)->amount += node->self.amount;
        if (++all->depths[node->frame.function] == 1 && node->parent != 0)
            add_call(all, nodes[node->parent].frame, node->frame.function, node->total.amount,
                     true);
    }
}

static int compare_costs(const void *first, const void *second)
{
    const struct cost *a = first;
    const struct cost *b = second;
    return FIRST_OF(COMPARE(a->place.function, b->place.function),
                    COMPARE(a->place.source, b->place.source),
                    COMPARE(a->place.line, b->place.line), COMPARE(a->callee, b->callee));
}

/* Objects, files and functions are each named once, and then go by a number. */
struct names {
    FILE *out;
    struct table objects;
    struct table files;
    struct table functions;
};

static void write_name(FILE *out, struct table *known, const char *field, const char *name)
{
    bool is_new;
    fprintf(out, "%s=(%u)", field, table_intern_string(known, name, &is_new));
    struct text text = {0};
    text_append_replacing(&text, is_new ? name : "", '_');
    fprintf(out, "%s%s\n", is_new ? " " : "", text_string(&text));
    text_deinit(&text);
}

static void write_function(struct names *names, const struct call_tree *tree, uint32_t number,
                           bool is_callee)
{
    const struct named_function *function = &tree->index->functions.items[number];
    write_name(names->out, &names->objects, is_callee ? "cob" : "ob",
               FIRST_OF(function->library, function->package, "???"));
    write_name(names->out, &names->files, is_callee ? "cfi" : "fl",
               FIRST_OF(tree->profile->sources[function->source].path, "???"));
    write_name(names->out, &names->functions, is_callee ? "cfn" : "fn", function->distinct_name);
}

static void write_costs(FILE *out, const struct costs *all)
{
    const struct call_tree *tree = all->tree;
    struct names names = {out};
    uint32_t current = 0;
    vector_each (cost, &all->list) {
        const struct named_function *function = &tree->index->functions.items[cost->place.function];
        if (cost->amount == 0 && cost->calls == 0)
            continue;
        if (cost->place.function != current) {
            fputc('\n', out);
            write_function(&names, tree, current = cost->place.function, false);
        }
        if (cost->callee != 0) {
            write_function(&names, tree, cost->callee, true);
            fprintf(out, "calls=%" PRIu64 " %u\n", MAX(cost->calls, 1),
                    tree->index->functions.items[cost->callee].line);
        }
        /* Readers would make two functions of one that has lines in two files. */
        fprintf(out, "%u %" PRIu64 "\n",
                cost->place.source == function->source ? cost->place.line : 0, cost->amount);
    }
    table_deinit(&names.objects);
    table_deinit(&names.files);
    table_deinit(&names.functions);
}

void callgrind_write(FILE *out, const struct call_tree *tree)
{
    static const char *const events[] = {
        [UNIT_SECONDS] = "ns", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "blocks"};
    struct costs all = {tree, .depths = heap_array(tree->index->functions.count, sizeof(uint32_t))};
    if (!selection_cuts_functions(tree->selection))
        add_sites(&all);
    add_nodes(&all);
    vector_sort(&all.list, compare_costs);

    struct text command = {0};
    text_append_replacing(&command, FIRST_OF(tree->profile->runs[1].command, ""), '_');
    const char *event = events[metrics[tree->metric].unit];
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: mixprof " MIXPROF_VERSION "\ncmd: %s\n"
            "desc: Calls: one that was not counted is shown as made once\n"
            "positions: line\nevent: %s : %s\nevents: %s\nsummary: %" PRIu64 "\n",
            text_string(&command), event, metrics[tree->metric].title, event, tree->total.amount);
    write_costs(out, &all);

    text_deinit(&command);
    table_deinit(&all.keys);
    table_deinit(&all.pairs);
    vector_deinit(&all.list);
    vector_deinit(&all.pair_costs);
    free(all.depths);
}
