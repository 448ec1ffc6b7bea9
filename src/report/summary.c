#include "report/summary.h"

#include "report/findings.h"
#include "report/warnings.h"

void summary_init(struct summary *summary, struct terminal_text *screen,
                  const struct call_tree *tree)
{
    *summary = (struct summary){
        tree, call_tree_create_of(tree->totals, TREE_LINES | TREE_WHOLE, tree->metric)};
    hot_spots_init(&summary->spots, tree);
    hot_spots_find_lines(summary->line_tree, &summary->lines);
    summary->lines.count = MIN(summary->lines.count, SUMMARY_LINES);
    findings_find(screen, summary->line_tree, &summary->findings);
    warnings_find(screen, tree, summary->spots.work.samples, &summary->warnings);
}

void summary_deinit(struct summary *summary)
{
    vector_deinit(&summary->warnings);
    vector_deinit(&summary->findings);
    vector_deinit(&summary->lines);
    hot_spots_deinit(&summary->spots);
    call_tree_destroy(summary->line_tree);
}

void summary_categories(const struct summary *summary, struct rows *rows)
{
    rows_init(rows, summary->tree, BY_CATEGORY, ORDER_SELF);
    while (rows->list.count > 0 &&
           (double)vector_last(&rows->list)->self.amount * SUMMARY_CATEGORY_DIVISOR <
               (double)summary->tree->total.amount)
        rows->list.count--;
}

static int compare_scores(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

void summary_functions(const struct summary *summary, size_t limit, struct rows *rows)
{
    const struct hot_spots *spots = &summary->spots;
    rows_init(rows, summary->tree, BY_FUNCTION, ORDER_TOTAL);
    VECTOR(uint64_t) scores = {0};
    vector_each (row, &rows->list)
        vector_push(&scores, spots->scores[row->function]);
    vector_sort(&scores, compare_scores);
    uint64_t least = MAX(*vector_at(&scores, limit - 1), spots->work.amount / 100 + 1);
    size_t ties = 0;
    for (size_t i = 0; i < limit; i++)
        ties += scores.items[i] == least;
    size_t kept = 0;
    vector_each (row, &rows->list) {
        uint64_t score = spots->scores[row->function];
        if (score < least || (score == least && ties == 0))
            continue;
        ties -= score == least;
        rows->list.items[kept++] = *row;
    }
    rows->list.count = kept;
    vector_deinit(&scores);
}

const char *summary_subject(struct terminal_text *screen, const struct profile *profile)
{
    uint32_t count = profile->counts[TABLE_RUN];
    const char *command = profile->runs[1].command ?: "";
    return count > 1 ? arena_format(&screen->scratch, "%s of %s",
                                    format_count(screen, count, "run"), command)
                     : command;
}

uint64_t summary_elapsed_ns(const struct profile *profile)
{
    uint64_t ns = 0;
    for (uint32_t i = 1; i <= profile->counts[TABLE_RUN]; i++)
        ns += profile->runs[i].elapsed_ns;
    return ns;
}

const char *summary_times(struct terminal_text *screen, const struct call_tree *tree)
{
    uint64_t elapsed_ns = summary_elapsed_ns(tree->profile);
    uint64_t cpu_ns = warnings_job_cpu_ns(tree);
    if (elapsed_ns == 0)
        return arena_format(&screen->scratch, "%s sampled", format_duration(screen, cpu_ns));
    return arena_format(&screen->scratch, "%s elapsed, %s CPU (%.1f cores busy)",
                        format_duration(screen, elapsed_ns), format_duration(screen, cpu_ns),
                        (double)cpu_ns / (double)elapsed_ns);
}

const char *summary_path_heading(struct terminal_text *screen, const struct summary *summary)
{
    const struct hot_spots *spots = &summary->spots;
    uint64_t amount = summary->tree->nodes.items[*vector_last(&spots->path)].total.amount;
    bool is_mostly_loading = spots->leaves_out_loading && spots->work.amount < spots->loading;
    return arena_format(&screen->scratch, "Hottest path%s (%s)",
                        is_mostly_loading ? " outside start-up and loading" : "",
                        format_percent(screen, amount, summary->tree->total.amount, 0));
}
