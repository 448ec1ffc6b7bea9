#include "profile/view.h"

enum {
    OWNER_FILTERS = FILTER_BIT(FILTER_PACKAGE) | FILTER_BIT(FILTER_LIBRARY),
    THREAD_FILTERS = FILTER_BIT(FILTER_THREAD) | FILTER_BIT(FILTER_PROCESS),
};

/* The samples that share a raw stack and a thread, which are folded once. */
struct tally {
    struct tally_key {
        uint32_t stack;
        uint32_t thread;
        enum sample_clock clock;
    } key;
    struct weight weight;
};

struct builder {
    struct view *view;
    bool *is_launcher; /* for each process */
    uint64_t *thread_ns;
    struct table tally_keys;
    VECTOR(struct tally) tallies;
    struct folder folder;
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

static void tally_sample(void *visitor, const struct sample *sample)
{
    struct builder *builder = visitor;
    struct view *view = builder->view;
    if (sample->clock == SAMPLE_CRASH || sample->clock == SAMPLE_WALL)
        return;
    struct weight weight = {sample->weight_ns, sample->clock != SAMPLE_REST};
    view->cpu_ns += weight.ns;
    builder->thread_ns[sample->thread] += weight.ns;
    view->longest_thread_ns = MAX(view->longest_thread_ns, builder->thread_ns[sample->thread]);
    if (!is_selected(view, sample)) {
        view->unselected_ns += weight.ns;
        return;
    }
    struct tally_key key = {sample->stack, sample->thread, sample->clock};
    struct tally *tally = vector_at(&builder->tallies,
                                    table_intern(&builder->tally_keys, &key, sizeof key, NULL) - 1);
    tally->key = key;
    weight_add(&tally->weight, weight);
}

/* Rscript and R's shell script each replace themselves, in the end with R. */
static bool *find_launchers(const struct profile *profile)
{
    uint32_t count = profile->counts[TABLE_PROCESS];
    bool *is_launcher = heap_array(count + 1, sizeof *is_launcher);
    struct table with_r = {0};
    for (uint32_t i = count; i > 0; i--) {
        const struct process *process = &profile->processes[i];
        uint32_t key[] = {process->run, process->pid};
        if (process->has_r)
            table_intern(&with_r, key, sizeof key, NULL);
        else
            is_launcher[i] = table_find(&with_r, key, sizeof key) != 0;
    }
    table_deinit(&with_r);
    return is_launcher;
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

static void add_tally(struct builder *builder, const struct tally *tally)
{
    struct view *view = builder->view;
    struct folder *folder = &builder->folder;
    if (builder->is_launcher[view->profile->threads[tally->key.thread].process] && !folder->is_raw)
        folder_fold_startup(folder);
    else
        folder_fold(folder, tally->key.stack);
    if (!passes_filters(view, &folder->frames)) {
        view->unselected_ns += tally->weight.ns;
        return;
    }
    trim(view, &folder->frames);
    uint32_t node = add_path(builder, &folder->frames);
    weight_add(&view->nodes.items[node].self, tally->weight);
    vector_push(&view->leaves, (struct view_leaf){node, tally->key.thread, folder->category,
                                                  tally->key.clock, tally->weight});
    view->complete_samples += folder->is_complete ? tally->weight.samples : 0;
    view->named_samples += view_function(view, node)->has_real_name ? tally->weight.samples : 0;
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
    struct builder builder = {view, find_launchers(view->profile),
                              heap_array(view->profile->counts[TABLE_THREAD] + 1, sizeof(uint64_t)),
                              .folder = {view->profile, &view->roster, view->selection->is_raw}};
    struct error *error = profile_each_sample(view->profile, tally_sample, &builder);
    table_deinit(&builder.tally_keys);
    vector_push(&view->nodes, (struct view_node){0});
    vector_each (tally, &builder.tallies)
        add_tally(&builder, tally);
    link_nodes(view);
    free(builder.is_launcher);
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
