#include "profile/view.h"

#include "base/rates.h"
#include "profile/processes.h"
#include "profile/workers.h"

enum {
    OWNER_FILTERS = FILTER_BIT(FILTER_PACKAGE) | FILTER_BIT(FILTER_LIBRARY),
    THREAD_FILTERS = FILTER_BIT(FILTER_THREAD) | FILTER_BIT(FILTER_PROCESS),
};

/* The samples that share a raw stack and a thread. */
struct tally {
    struct tally_key {
        struct fold_key {
            uint32_t anchor;
            uint32_t stack; /* 0 for a launcher's */
        } fold;
        uint32_t thread;
        enum sample_clock clock;
    } key;
    struct weight weight;
};

/* What folding made of a raw stack. */
struct outcome {
    uint32_t node; /* 0 if it is not shown */
    enum category category;
    bool is_selected;
    bool is_complete;
    bool is_idle;
};

struct builder {
    struct view *view;
    struct workers *workers;
    struct process_role *roles;
    uint64_t *thread_ns;
    struct table tally_keys;
    VECTOR(struct tally) tallies;
    struct folder folder;
    struct table fold_keys;
    VECTOR(struct outcome) outcomes;
    struct table node_keys;
    id_vector path; /* the nodes of the last stack */
};

static bool is_selected(const struct view *view, const struct sample *sample)
{
    const struct selection *selection = view->selection;
    return sample->time_ns >= selection->from_ns &&
           (selection->to_ns == 0 || sample->time_ns < selection->to_ns) &&
           matches_satisfy(&view->matches, THREAD_FILTERS, view->matches.threads[sample->thread]);
}

/* Wall time is that of one thread at a time, unless the user asks for others. */
static bool is_on_the_wall(const struct builder *builder, const struct sample *sample)
{
    const struct view *view = builder->view;
    const struct thread *thread = &view->profile->threads[sample->thread];
    if (view->matches.given & FILTER_BIT(FILTER_THREAD))
        return true;
    return thread->is_main && ((view->matches.given & FILTER_BIT(FILTER_PROCESS)) ||
                               view->selection->parts_processes ||
                               sample->time_ns >= builder->roles[thread->process].leads_from_ns);
}

/* A wait counts as many samples as there were looks. */
static struct weight weight_of(const struct sample *sample)
{
    if (sample->clock == SAMPLE_WALL)
        return (struct weight){sample->weight_ns, MAX(sample->weight_ns / WATCH_INTERVAL_NS, 1)};
    return (struct weight){sample->weight_ns, sample->clock != SAMPLE_REST};
}

static void tally_sample(void *visitor, const struct sample *sample)
{
    struct builder *builder = visitor;
    struct view *view = builder->view;
    if (sample->clock == SAMPLE_CRASH)
        view->crash = *sample;
    if (sample->clock > SAMPLE_WALL)
        return;
    bool is_wait = sample->clock == SAMPLE_WALL;
    bool wants_wall = view->selection->metric == METRIC_WALL;
    if (!is_wait) {
        view->cpu_ns += sample->weight_ns;
        builder->thread_ns[sample->thread] += sample->weight_ns;
        view->longest_thread_ns = MAX(view->longest_thread_ns, builder->thread_ns[sample->thread]);
    }
    if ((is_wait || wants_wall) && !is_on_the_wall(builder, sample))
        return;
    if (!is_selected(view, sample)) {
        view->unselected_ns += !is_wait || wants_wall ? sample->weight_ns : 0;
        return;
    }
    struct tally_key key = {
        {workers_anchor(builder->workers, sample), sample->stack}, sample->thread, sample->clock};
    if (builder->roles[view->profile->threads[sample->thread].process].is_launcher &&
        !view->selection->is_raw)
        key.fold = (struct fold_key){0};
    struct tally *tally = vector_at(&builder->tallies,
                                    table_intern(&builder->tally_keys, &key, sizeof key, NULL) - 1);
    tally->key = key;
    weight_add(&tally->weight, weight_of(sample));
}

static bool passes_filters(const struct view *view, const folded_frames *frames)
{
    unsigned found = 0;
    vector_each (frame, frames)
        found |= view->matches.functions[frame->function];
    return !(found & FILTER_BIT(FILTER_IGNORE)) &&
           matches_satisfy(&view->matches, FILTER_BIT(FILTER_FOCUS) | OWNER_FILTERS, found);
}

/* Takes out hidden frames, and the detail that the view does without. */
static void trim(const struct view *view, folded_frames *frames)
{
    size_t kept = 0;
    bool has_r_function = false;
    vector_each (frame, frames) {
        if (view->matches.functions[frame->function] & FILTER_BIT(FILTER_HIDE))
            continue;
        has_r_function |= view->roster.functions.items[frame->function].kind == FUNCTION_R;
        frames->items[kept++] =
            view->detail == VIEW_LINES ? *frame : (struct folded_frame){frame->function};
    }
    frames->count = kept;
    if (kept == 0)
        vector_push(frames, (struct folded_frame){RUNTIME_HIDDEN});
    if (view->detail == VIEW_FUNCTIONS && has_r_function &&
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

/* A raw stack is of waiting or of CPU time, never of both, so `is_wanted` is the same each time. */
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
    *outcome = (struct outcome){0, folder->category, passes_filters(builder->view, &folder->frames),
                                folder->is_complete, folder->is_idle};
    if (is_wanted && outcome->is_selected && !outcome->is_idle) {
        trim(builder->view, &folder->frames);
        outcome->node = add_path(builder, &folder->frames);
    }
    return *outcome;
}

static void add_tally(struct builder *builder, const struct tally *tally)
{
    struct view *view = builder->view;
    bool is_wait = tally->key.clock == SAMPLE_WALL;
    bool is_wanted = !is_wait || view->selection->metric == METRIC_WALL;
    if (!is_wanted && tally->key.fold.stack == 0)
        return;
    struct outcome outcome = fold(builder, tally->key.fold, is_wanted);
    struct weight weight = tally->weight;
    if (outcome.is_idle) {
        view->idle_ns += weight.ns;
    } else if (!outcome.is_selected) {
        view->unselected_ns += is_wanted ? weight.ns : 0;
    } else if (outcome.category == CATEGORY_WAITING) {
        view->waiting_ns += weight.ns;
        view->stackless_ns +=
            view->profile->stacks[tally->key.fold.stack].parent == 0 ? weight.ns : 0;
    }
    if (outcome.node == 0)
        return;
    weight_add(&view->nodes.items[outcome.node].self, weight);
    vector_push(&view->leaves, (struct view_leaf){outcome.node, tally->key.thread, outcome.category,
                                                  tally->key.clock, weight});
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

static struct error *build(struct view *view)
{
    struct builder builder = {
        view,
        .roles = processes_find_roles(view->profile),
        .thread_ns = heap_array(view->profile->counts[TABLE_THREAD] + 1, sizeof(uint64_t)),
        .folder = {view->profile, &view->roster, view->selection->is_raw},
    };
    struct error *error = workers_create(view->profile, &view->roster, &builder.workers);
    if (!error)
        error = profile_each_sample(view->profile, tally_sample, &builder);
    workers_destroy(builder.workers);
    table_deinit(&builder.tally_keys);
    vector_push(&view->nodes, (struct view_node){0});
    vector_each (tally, &builder.tallies)
        add_tally(&builder, tally);
    link_nodes(view);
    free(builder.roles);
    table_deinit(&builder.fold_keys);
    vector_deinit(&builder.outcomes);
    free(builder.thread_ns);
    vector_deinit(&builder.tallies);
    folder_deinit(&builder.folder);
    table_deinit(&builder.node_keys);
    vector_deinit(&builder.path);
    return error;
}

struct error *view_create(const struct profile *profile, const struct selection *selection,
                          enum view_detail detail, struct view **result)
{
    struct view *view = HEAP_NEW(struct view);
    *view = (struct view){profile, selection, detail};
    roster_init(&view->roster, profile, selection->uses_full_names);
    struct error *error = matches_init(&view->matches, profile, &view->roster, selection);
    if (!error)
        error = build(view);
    if (error)
        view_destroy(view);
    else
        *result = view;
    return error;
}

void view_destroy(struct view *view)
{
    matches_deinit(&view->matches);
    roster_deinit(&view->roster);
    vector_deinit(&view->nodes);
    vector_deinit(&view->leaves);
    free(view);
}

bool view_lists(const struct view *view, uint32_t function)
{
    return matches_satisfy(&view->matches, OWNER_FILTERS, view->matches.functions[function]);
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
