#include "report/annotate.h"

#include "base/clock.h"
#include "os/os.h"
#include "report/assembly.h"
#include "report/listing.h"
#include "report/rows_text.h"

enum {
    /* Without --function, a function must have this share of the work. */
    NOTABLE_DIVISOR = 100,
    CALLEES_LISTED = 5,
    FILES_LISTED = 5,
};

struct choice {
    const struct row *row;
    uint64_t score;
};

typedef VECTOR(struct choice) choices;

static bool is_marked(const struct view *view, uint32_t function)
{
    return view->census->matches.functions[function] & FILTER_BIT(FILTER_FUNCTION);
}

/* A hot line is often in a helper that the compiler has made a part of the function asked for. */
static void mark_inlined(const struct view *view, bool *is_wanted)
{
    const struct profile *profile = view->profile;
    bool *is_inside = heap_array(profile->counts[TABLE_STACK] + 1, sizeof *is_inside);
    for (uint32_t node = 1; node <= profile->counts[TABLE_STACK]; node++) {
        const struct frame *frame = &profile->frames[profile->stacks[node].frame];
        uint32_t function = view->roster->numbers[frame->function];
        is_inside[node] = is_marked(view, function) ||
                          (frame->kind == FRAME_INLINED && is_inside[profile->stacks[node].parent]);
        is_wanted[function] |=
            is_inside[node] &&
            (is_marked(view, function) || (view->roster->traits[frame->function] & TRAIT_MINE));
    }
    free(is_inside);
}

/* Each function's time, with that of the code it calls that is not wanted itself. */
static uint64_t *score(const struct view *view, const bool *is_wanted, bool counts_loading)
{
    uint64_t *scores = heap_array(view->roster->functions.count, sizeof *scores);
    uint32_t *owners = heap_array(view->nodes.count, sizeof *owners);
    for (uint32_t i = 1; i < view->nodes.count; i++) {
        const struct view_node *node = &view->nodes.items[i];
        owners[i] = is_wanted[node->frame.function] ? node->frame.function : owners[node->parent];
    }
    vector_each (leaf, &view->leaves)
        if (counts_loading || category_is_work(leaf->category))
            scores[owners[leaf->node]] += leaf->tally->weight.amount;
    free(owners);
    return scores;
}

/* A function's share of the allocated bytes counts as that share of the time would. */
static void add_memory_scores(const struct view *view, const bool *is_wanted, bool counts_loading,
                              uint64_t *scores)
{
    struct view *memory = view_create_of(view->census, view->detail, METRIC_ALLOC);
    uint64_t *bytes = score(memory, is_wanted, counts_loading);
    double scale = (double)MAX(view_work(view), NS_PER_MS) / (double)MAX(view_work(memory), 1);
    for (size_t i = 0; i < view->roster->functions.count; i++)
        scores[i] += (uint64_t)(scale * (double)bytes[i]);
    free(bytes);
    view_destroy(memory);
}

static void find_rows(struct rows *rows, const struct view *view, enum grouping grouping)
{
    rows_init(rows, view, grouping, ORDER_TOTAL);
    if (!metric_is_memory(view->metric) && profile_memory_mode(view->profile) != MEMORY_OFF) {
        rows_join(rows, METRIC_ALLOC);
        rows_join(rows, METRIC_COPIED);
    }
}

static int compare_choices(const void *first, const void *second)
{
    const struct choice *a = first;
    const struct choice *b = second;
    return COMPARE(b->score, a->score) ?: COMPARE(a->row, b->row);
}

/* A pattern for a C++ function matches the generated functions that lead to it too. */
static void drop_wrappers(const struct view *view, choices *chosen, uint64_t least_score)
{
    const struct named_function *functions = view->roster->functions.items;
    size_t kept = 0;
    vector_each (choice, chosen) {
        const struct named_function *function = &functions[choice->row->function];
        bool is_wrapper =
            (function->traits & TRAIT_GLUE) ||
            (function->kind == FUNCTION_R && function->distinct_name != function->name);
        if (kept == 0 || !is_wrapper || choice->score > least_score)
            chosen->items[kept++] = *choice;
    }
    chosen->count = kept;
}

static void choose(const struct rows *functions, choices *chosen)
{
    const struct view *view = functions->view;
    bool is_asked = view->census->matches.given & FILTER_BIT(FILTER_FUNCTION);
    bool has_owner =
        view->census->matches.given & (FILTER_BIT(FILTER_PACKAGE) | FILTER_BIT(FILTER_LIBRARY));
    bool *is_wanted = heap_array(view->roster->functions.count, sizeof *is_wanted);
    if (is_asked)
        mark_inlined(view, is_wanted);
    else
        vector_each (row, &functions->list) {
            uint32_t traits = view->roster->functions.items[row->function].traits;
            is_wanted[row->function] =
                has_owner ? !(traits & (TRAIT_SUPPORT | TRAIT_GLUE)) : traits & TRAIT_MINE;
        }
    uint64_t *scores = score(view, is_wanted, is_asked);
    if (functions->beside[METRIC_ALLOC] > 0)
        add_memory_scores(view, is_wanted, is_asked, scores);
    uint64_t sum = 0;
    vector_each (row, &functions->list)
        sum += scores[row->function];
    vector_each (row, &functions->list)
        if (is_wanted[row->function] && ((is_asked && is_marked(view, row->function)) ||
                                         scores[row->function] > sum / NOTABLE_DIVISOR))
            vector_push(chosen, (struct choice){row, scores[row->function]});
    vector_sort(chosen, compare_choices);
    drop_wrappers(view, chosen, sum / NOTABLE_DIVISOR);
    free(scores);
    free(is_wanted);
}

static void explain_no_lines(struct page *page, const struct view *view,
                             const struct named_function *function)
{
    if (function->kind == FUNCTION_NATIVE && function->package && (function->traits & TRAIT_MINE))
        page_paragraph(page, "No lines: %s has no debug information. To get them, run %s.",
                       function->library, listing_reinstall_command(page, view, function->package));
    else if (function->kind == FUNCTION_NATIVE)
        page_paragraph(page,
                       "No lines: %s has no debug information. Build it with -g, or install its "
                       "debug package.",
                       function->library ?: "its code");
    else if (function->kind == FUNCTION_R && !function->package)
        page_paragraph(
            page, "No lines: R kept no source for it. Record with `mixprof run SCRIPT`, or set "
                  "options(keep.source = TRUE).");
    else
        page_paragraph(page, "It has no source lines.");
}

static void write_function(struct listing *listing, const struct rows *lines, const struct row *row)
{
    struct page *page = listing->page;
    const struct view *view = lines->view;
    const struct named_function *function = &view->roster->functions.items[row->function];
    const char *file = view->profile->sources[function->source].path;
    const char *home = file ? path_base(file) : function_home(view->profile, function);
    page_blank_line(page);
    page_heading(page, "%s (%s%s%s): self %s, total %s%s", function->name,
                 function_language(function), home[0] ? ", " : "", home,
                 page_percent(page, row->self.amount, view->total.amount, 1),
                 page_percent(page, row->total.amount, view->total.amount, 1),
                 row->beside[METRIC_ALLOC]
                     ? arena_format(&page->scratch, ", %s",
                                    page_measure(page, METRIC_ALLOC, row->beside[METRIC_ALLOC]))
                     : "");
    row_pointers own = {0};
    vector_each (line, &lines->list)
        if (line->function == row->function && (line->line != 0 || line->expression != 0))
            vector_push(&own, line);
    if (own.count > 0) {
        listing_write_hot(listing, &own);
    } else {
        listing_write_callees(listing, row->function, CALLEES_LISTED);
        explain_no_lines(page, view, function);
    }
    vector_deinit(&own);
}

void annotate_functions(struct page *page, const struct view *view, struct annotation options)
{
    struct rows functions;
    struct rows lines;
    find_rows(&functions, view, BY_FUNCTION);
    find_rows(&lines, view, BY_LINE);
    choices chosen = {0};
    choose(&functions, &chosen);
    write_view_total(page, view);
    struct listing listing = {page, {view}, lines.beside};
    size_t shown = options.limit ? MIN(options.limit, chosen.count) : chosen.count;
    for (size_t i = 0; i < shown; i++) {
        write_function(&listing, &lines, chosen.items[i].row);
        if (options.shows_instructions)
            assembly_write(page, &listing.sources, chosen.items[i].row->function);
    }
    if (shown < chosen.count || (shown == 0 && view->total.amount > 0))
        page_blank_line(page);
    if (shown < chosen.count)
        page_paragraph(page, "%s not shown; --limit 0 shows all.",
                       page_count(page, chosen.count - shown, "more function"));
    else if (shown == 0 && view->total.amount > 0)
        page_paragraph(
            page,
            "None of that is in your own code. Name other code with --function or --package.");
    listing_deinit(&listing);
    vector_deinit(&chosen);
    rows_deinit(&lines);
    rows_deinit(&functions);
}

/* Whether the shorter of two paths is the end of the longer. */
static bool paths_agree(const char *a, const char *b)
{
    const char *longer = strlen(a) > strlen(b) ? a : b;
    const char *shorter = longer == a ? b : a;
    const char *end = longer + strlen(longer) - strlen(shorter);
    return string_equals(end, shorter) && (end == longer || end[-1] == '/' || end[0] == '/');
}

static struct error *explain_no_file(const struct rows *lines, const char *path)
{
    struct table seen = {0};
    struct text names = {0};
    vector_each (row, &lines->list) {
        const struct source *source = &lines->view->profile->sources[row->source];
        bool is_new = false;
        if (source->path && !source->is_foreign && table_count(&seen) < FILES_LISTED)
            table_intern_string(&seen, path_base(source->path), &is_new);
        if (is_new)
            text_format(&names, "%s%s", names.count ? ", " : "; the hottest are ",
                        path_base(source->path));
    }
    struct error *error = error_failure("no file %s was sampled%s", path, text_string(&names));
    table_deinit(&seen);
    text_deinit(&names);
    return error;
}

/* The user's own copy of a file is in another folder than the one that was compiled, so if nothing
 * ends as the whole path does, its name is enough. */
static void find_files(const struct rows *lines, const char *path, id_vector *sources)
{
    const struct profile *profile = lines->view->profile;
    char *tidy = path_join("", path);
    bool *is_listed = heap_array(profile->counts[TABLE_SOURCE] + 1, sizeof *is_listed);
    for (int pass = 0; pass < 2 && sources->count == 0; pass++)
        vector_each (row, &lines->list) {
            const char *sampled = profile->sources[row->source].path;
            if (sampled && !is_listed[row->source] &&
                paths_agree(sampled, pass ? path_base(tidy) : tidy)) {
                is_listed[row->source] = true;
                vector_push(sources, row->source);
            }
        }
    free(is_listed);
    free(tidy);
}

struct error *annotate_file(struct page *page, const struct view *view, const char *path)
{
    struct rows lines;
    find_rows(&lines, view, BY_LINE_ALONE);
    id_vector sources = {0};
    find_files(&lines, path, &sources);
    struct error *error = sources.count == 0 ? explain_no_file(&lines, path) : NULL;
    struct listing listing = {page, {view}, lines.beside};
    write_view_total(page, view);
    vector_each (source, &sources) {
        row_pointers own = {0};
        vector_each (row, &lines.list)
            if (row->source == *source)
                vector_push(&own, row);
        page_blank_line(page);
        page_heading(page, "%s", view->profile->sources[*source].path);
        listing_write_whole(&listing, &own);
        vector_deinit(&own);
    }
    listing_deinit(&listing);
    vector_deinit(&sources);
    rows_deinit(&lines);
    return error;
}
