#include "formats/html_parts.h"
#include "report/ending.h"
#include "report/findings.h"
#include "report/memory.h"
#include "report/rows_text.h"
#include "report/summary.h"
#include "report/trust.h"

struct selection html_selection(const struct selection *given)
{
    struct selection selection = *given;
    selection.metric = METRIC_WALL;
    selection.lists_samples = selection.keeps_every_thread = selection.reads_memory = true;
    selection.is_raw = selection.is_only_mine = false;
    return selection;
}

static void write_path(struct text *json, struct page *page, const struct view *view,
                       const struct hot_spots *spots)
{
    json_string(json, "pathHeading",
                spots->path.count ? summary_path_heading(page, view, spots) : "");
    json_open(json, "path", '[');
    vector_each (node, &spots->path)
        json_integer(json, NULL, view->nodes.items[*node].frame.function);
    json_close(json, ']');
    json_integer(json, "subject", spots->subject);
}

static void write_findings(struct text *json, struct page *page, const struct census *census,
                           enum metric metric)
{
    struct view *view = view_create_of(census, VIEW_LINES, metric);
    string_vector found = {0};
    findings_find(page, view, &found);
    vector_each (finding, &found)
        page_paragraph(page, "%s", *finding);
    html_write_lines(json, "findings", page);
    vector_deinit(&found);
    view_destroy(view);
}

static void write_summary(struct text *json, struct page *page, const struct census *census,
                          enum metric metric)
{
    struct view *view = view_create_of(census, VIEW_FUNCTIONS, metric);
    struct hot_spots spots;
    hot_spots_init(&spots, view);
    json_open(json, NULL, '{');
    html_describe_metric(json, metric);
    json_string(json, "times", summary_times(page, view));
    write_path(json, page, view, &spots);
    write_findings(json, page, census, metric);
    ending_write(page, view);
    html_write_lines(json, "ending", page);
    if (!profile_is_finished(view->profile))
        page_paragraph(page,
                       "This profile is partial: its recording had not ended, or was cut off.");
    write_selection_share(page, view);
    page_paragraph(page, "%s", trust_describe_samples(page, view));
    trust_write_warnings(page, view, spots.work.samples);
    html_write_lines(json, "trust", page);
    json_close(json, '}');
    hot_spots_deinit(&spots);
    view_destroy(view);
}

static struct error *write_metrics(struct text *json, struct page *page,
                                   const struct profile *profile, struct selection selection)
{
    struct error *error = NULL;
    const char *memory = "";
    selection.is_raw = selection.is_only_mine = false;
    json_open(json, "metrics", '[');
    selection.reads_memory = profile_memory_mode(profile) != MEMORY_OFF;
    for (selection.metric = METRIC_CPU; selection.metric <= METRIC_WALL && !error;
         selection.metric++) {
        struct census census;
        error = census_init(&census, profile, &selection);
        int last = selection.metric == METRIC_WALL && selection.reads_memory
                       ? METRIC_CHOICES - 1
                       : (int)selection.metric;
        for (int metric = selection.metric; metric <= last && !error; metric++)
            write_summary(json, page, &census, metric);
        if (!error && last >= METRIC_ALLOC)
            memory = memory_describe(page, &census);
        census_deinit(&census);
    }
    json_close(json, ']');
    json_string(json, "memory", memory);
    return error;
}

static void write_functions(struct text *json, const struct census *census)
{
    json_open(json, "functions", '[');
    for (uint32_t i = 0; i < census->roster.functions.count; i++) {
        const struct named_function *function = &census->roster.functions.items[i];
        json_open(json, NULL, '{');
        html_describe_function(json, census->profile, function);
        json_integer(json, "source", function->source);
        json_integer(json, "line", function->line);
        json_flag(json, "isListed", i != 0 && view_lists(&(struct view){census}, i));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_groups(struct text *json, const struct profile *profile)
{
    json_open(json, "categories", '[');
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        json_open(json, NULL, '{');
        json_string(json, "name", category_names[category]);
        json_flag(json, "isWork", category_is_work(category));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "regions", '[');
    for (uint32_t i = 0; i <= profile->counts[TABLE_REGION]; i++) {
        json_open(json, NULL, '{');
        json_printable(json, "name", profile->regions[i].name ?: "");
        json_integer(json, "parent", profile->regions[i].parent);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* Whether the page's own switches are all that it takes to get its figures from a command. */
static bool is_plain(const struct selection *selection)
{
    return !selection_is_narrow(selection) && selection->filters[FILTER_HIDE].count == 0 &&
           selection->my_packages.count == 0 && !selection->uses_full_names;
}

struct error *html_write_profile(struct text *out, const struct html_request *request,
                                 const struct census *census)
{
    const struct selection *given = request->selection;
    struct error *error = census_check_metric(census->profile, given->metric);
    if (error)
        return error;
    struct page page = html_page(request);
    struct text json = {0};
    json_open(&json, NULL, '{');
    json_printable(&json, "title", summary_subject(&page, census->profile));
    json_flag(&json, "showsCommand", is_plain(given) && !request->speaks_r);
    json_string(&json, "metric", metrics[given->metric].name);
    json_flag(&json, "isRaw", given->is_raw);
    json_flag(&json, "isOnlyMine", given->is_only_mine);
    write_functions(&json, census);
    write_groups(&json, census->profile);
    error = write_metrics(&json, &page, census->profile, *given);
    json_close(&json, '}');
    page_deinit(&page);

    struct html_stacks stacks;
    html_start(out, request->template);
    html_add_block(out, "profile", &json);
    html_add_trees(out, census, &stacks);
    html_add_samples(out, census, &stacks);
    html_add_sources(out, census, &stacks, request->omits_source);
    html_finish(out, request->template);
    html_stacks_deinit(&stacks);
    return error;
}
