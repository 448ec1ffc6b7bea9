#include "profile/call_tree.h"

enum { OWNER_FILTERS = FILTER_BIT(FILTER_PACKAGE) | FILTER_BIT(FILTER_LIBRARY) };

/* What folding made of a raw stack. */
struct outcome {
    uint32_t node; /* 0 if it is not shown */
    enum category category;
    uint32_t inner_traits;
    bool is_selected;
    bool is_complete;
    bool is_idle;
    bool is_copy;
};

struct builder {
    struct view *view;
    struct folder folder;
    struct table fold_keys;
    VECTOR(struct outcome) outcomes;
    struct table node_keys;
    id_vector path; /* the nodes of the last stack */
};

static bool passes_filters(const struct census *census, const folded_frames *frames)
{
    const struct matches *matches = &census->matches;
    unsigned wanted = FILTER_BIT(FILTER_FOCUS) | OWNER_FILTERS |
                      (census->selection->focuses_on_functions ? FILTER_BIT(FILTER_FUNCTION) : 0);
    unsigned found = 0;
    vector_each (frame, frames)
        found |= matches->functions[frame->function];
    return !(found & FILTER_BIT(FILTER_IGNORE)) && matches_satisfy(matches, wanted, found);
}

/* Takes out hidden frames, and the detail that the view does without. A stack that has nothing of
 * the user's has nothing to be charged to, and stays whole. */
static void trim(const struct view *view, folded_frames *frames)
{
    const struct named_function *functions = view->roster->functions.items;
    bool has_mine = false;
    vector_each (frame, frames)
        has_mine |= functions[frame->function].traits & TRAIT_MINE;
    bool is_only_mine = has_mine && (view->detail & VIEW_MINE);
    size_t kept = 0;
    bool has_r_function = false;
    bool has_host = false;
    vector_each (frame, frames) {
        frame->is_inlined &= has_host;
        has_host = frame->is_inlined;
        const struct named_function *function = &functions[frame->function];
        if ((view->census->matches.functions[frame->function] & FILTER_BIT(FILTER_HIDE)) ||
            (is_only_mine && !(function->traits & TRAIT_MINE)))
            continue;
        has_host = true;
        has_r_function |= function->kind == FUNCTION_R;
        frames->items[kept++] =
            view->detail & VIEW_LINES ? *frame : (struct folded_frame){frame->function};
    }
    frames->count = kept;
    if (kept == 0)
        vector_push(frames, (struct folded_frame){RUNTIME_HIDDEN});
    if (!(view->detail & VIEW_LINES) && has_r_function &&
        frames->items[0].function == RUNTIME_TOP_LEVEL)
        memmove(frames->items, frames->items + 1, --frames->count * sizeof *frames->items);
}

static uint32_t add_path(struct builder *builder, const folded_frames *frames)
{
    struct view *view = builder->view;
    size_t shared = 0;
    while (shared < MIN(frames->count, builder->path.count) &&
           memcmp(&view->nodes.items[builder->path.items[shared]].frame, &frames->items[shared],
                  sizeof *frames->items) == 0)
        shared++;
    for (builder->path.count = shared; builder->path.count < frames->count;) {
        struct view_node node = {frames->items[builder->path.count],
                                 builder->path.count ? *vector_last(&builder->path) : 0};
        bool is_new;
        vector_push(&builder->path, table_intern(&builder->node_keys, &node,
                                                 offsetof(struct view_node, first_child), &is_new));
        if (is_new)
            vector_push(&view->nodes, node);
    }
    return *vector_last(&builder->path);
}

/* What R, its builtins, the BLAS and the loader keep for themselves is no leak of the program's. */
static bool counts(const struct outcome *outcome, enum metric metric)
{
    if (metric == METRIC_COPIED)
        return outcome->is_copy;
    return (metric != METRIC_LEAKED && metric != METRIC_BRIEF) ||
           outcome->category == CATEGORY_NATIVE;
}

/* A raw stack is of waiting, of CPU time or of memory, so `is_wanted` is the same each time. */
static struct outcome fold(struct builder *builder, struct fold_key key, bool is_wanted)
{
    struct folder *folder = &builder->folder;
    bool is_new;
    struct outcome *outcome =
        vector_at(&builder->outcomes, table_intern(&builder->fold_keys, &key, sizeof key, &is_new));
    if (!is_new)
        return *outcome;
    if (key.stack == 0)
        folder_fold_startup(folder);
    else
        folder_fold(folder, key.anchor, key.stack);
    *outcome = (struct outcome){0,
                                folder->category,
                                folder->inner_traits,
                                passes_filters(builder->view->census, &folder->frames),
                                folder->is_complete,
                                folder->is_idle,
                                folder->is_copy};
    if (is_wanted && outcome->is_selected && !outcome->is_idle &&
        counts(outcome, builder->view->metric)) {
        trim(builder->view, &folder->frames);
        outcome->node = add_path(builder, &folder->frames);
    }
    return *outcome;
}

static bool has_metric(const struct view *view, const struct tally *tally)
{
    if (view->selection->keeps_every_thread)
        return tally->key.metric < METRIC_BRIEF && !(tally->key.marks & MARK_UNSELECTED);
    if (!metric_is_memory(view->metric))
        return tally->key.metric == METRIC_CPU;
    return tally->key.metric == (view->metric == METRIC_COPIED ? METRIC_ALLOC : view->metric);
}

static void add_tally(struct builder *builder, const struct tally *tally)
{
    struct view *view = builder->view;
    bool is_wait = tally->key.clock == SAMPLE_WALL;
    bool is_wanted = !is_wait || view->metric == METRIC_WALL;
    bool is_startup = (tally->key.marks & MARK_LAUNCHER) && !builder->folder.is_raw;
    if ((!is_wanted && is_startup) || !has_metric(view, tally))
        return;
    struct outcome outcome =
        fold(builder, is_startup ? (struct fold_key){0} : tally->key.fold, is_wanted);
    struct weight weight = tally->weight;
    outcome.is_selected &= !(tally->key.marks & MARK_UNSELECTED);
    if (!counts(&outcome, view->metric) || !counts(&outcome, tally->key.metric))
        return;
    if (outcome.is_idle) {
        view->idle_ns += weight.amount;
    } else if (!outcome.is_selected) {
        view->unselected += is_wanted ? weight.amount : 0;
    } else if (outcome.category == CATEGORY_WAITING) {
        view->waiting_ns += weight.amount;
        view->stackless_ns +=
            view->profile->stacks[tally->key.fold.stack].parent == 0 ? weight.amount : 0;
    }
    if (outcome.node == 0 || !outcome.is_selected)
        return;
    weight_add(&view->nodes.items[outcome.node].self, weight);
    vector_push(&view->leaves, (struct view_leaf){outcome.node, outcome.category,
                                                  outcome.inner_traits, tally, outcome.is_copy});
    view->complete_samples += outcome.is_complete ? weight.samples : 0;
    view->named_samples += view_function(view, outcome.node)->has_real_name ? weight.samples : 0;
}

static void link_nodes(struct view *view)
{
    struct view_node *nodes = view->nodes.items;
    for (uint32_t i = (uint32_t)view->nodes.count - 1; i > 0; i--) {
        struct view_node *parent = &nodes[nodes[i].parent];
        weight_add(&nodes[i].total, nodes[i].self);
        weight_add(&parent->total, nodes[i].total);
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
    view->total = nodes[0].total;
}

struct view *view_create(const struct census *census, enum view_detail detail)
{
    return view_create_of(census, detail, census->selection->metric);
}

struct view *view_create_of(const struct census *census, enum view_detail detail,
                            enum metric metric)
{
    struct view *view = HEAP_NEW(struct view);
    const struct selection *selection = census->selection;
    *view =
        (struct view){census,
                      census->profile,
                      selection,
                      &census->roster,
                      detail | (selection->is_only_mine && !(detail & VIEW_WHOLE) ? VIEW_MINE : 0),
                      metric,
                      .unselected = metric_is_memory(metric) ? 0 : census->unselected_ns};
    struct builder builder = {view,
                              {view->profile, view->roster,
                               (detail & VIEW_RAW) || (selection->is_raw && !(detail & VIEW_WHOLE)),
                               detail & VIEW_INLINING}};
    vector_push(&view->nodes, (struct view_node){0});
    vector_each (tally, &census->tallies)
        add_tally(&builder, tally);
    link_nodes(view);
    table_deinit(&builder.fold_keys);
    vector_deinit(&builder.outcomes);
    folder_deinit(&builder.folder);
    table_deinit(&builder.node_keys);
    vector_deinit(&builder.path);
    return view;
}

void view_destroy(struct view *view)
{
    vector_deinit(&view->nodes);
    vector_deinit(&view->leaves);
    free(view);
}

uint64_t view_work(const struct view *view)
{
    uint64_t amount = 0;
    vector_each (leaf, &view->leaves)
        amount += category_is_work(leaf->category) ? leaf->tally->weight.amount : 0;
    return amount;
}

bool view_lists(const struct view *view, uint32_t function)
{
    return matches_satisfy(&view->census->matches, OWNER_FILTERS,
                           view->census->matches.functions[function]);
}

bool view_keeps(const struct view *view, uint32_t function)
{
    return !(view->census->matches.functions[function] & FILTER_BIT(FILTER_HIDE)) &&
           (!(view->detail & VIEW_MINE) ||
            (view->roster->functions.items[function].traits & TRAIT_MINE));
}

uint32_t view_next(const struct view *view, uint32_t node,
                   void (*leave)(void *state, uint32_t node), void *state)
{
    const struct view_node *nodes = view->nodes.items;
    if (nodes[node].first_child != 0)
        return nodes[node].first_child;
    for (; node != 0; node = nodes[node].parent) {
        leave(state, node);
        if (nodes[node].next_sibling != 0)
            return nodes[node].next_sibling;
    }
    return 0;
}
