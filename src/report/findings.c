#include "report/findings.h"

#include "report/listing.h"
#include "report/memory.h"

enum { FEWEST_SAMPLES = 25, MOST_FINDINGS = 3 };

/* What is known of a node from its ancestors. Each is a node, or 0. */
struct ancestry {
    uint32_t mine;   /* the innermost of the user's */
    uint32_t native; /* the innermost native function that is not R's or libc's, if no R function is
                        inside it */
    uint32_t callback; /* the user's native function that called the R code running here */
    uint32_t blas;     /* the innermost BLAS function */
};

struct evidence {
    const struct call_tree *tree;
    struct source_lines sources;
    struct ancestry *ancestry;
    const struct call_tree_leaf *leaf;
    bool has_reference_blas;
};

/* What a finding came to. */
struct tale {
    struct terminal_text *screen;
    const char *share;
    const char *place;                     /* " (mostly from f at a.cpp:3)" */
    const struct named_function *function; /* the hottest; never NULL */
    const struct call_tree *tree;
};

static const struct ancestry *ancestry_of(const struct evidence *evidence)
{
    return &evidence->ancestry[evidence->leaf->node];
}

/* The node to blame if `applies`, or else 0. */
static uint32_t blame(const struct evidence *evidence, bool applies)
{
    return applies ? ancestry_of(evidence)->mine ?: evidence->leaf->node : 0;
}

static const struct named_function *native_of(const struct evidence *evidence)
{
    return call_tree_function(evidence->tree, ancestry_of(evidence)->native);
}

static uint32_t find_unoptimised(struct evidence *evidence)
{
    return blame(evidence, native_of(evidence)->traits & TRAIT_UNOPTIMISED);
}

static const char *tell_unoptimised(struct tale tale)
{
    return arena_format(&tale.screen->scratch,
                        "%s is in code built at -O0%s, which is often several times slower. %s",
                        tale.share, tale.place,
                        tale.function->package
                            ? "load_all() builds so: run pkgbuild::compile_dll(force" NO_BREAK_SPACE
                              "=" NO_BREAK_SPACE "TRUE," NO_BREAK_SPACE "debug" NO_BREAK_SPACE
                              "=" NO_BREAK_SPACE "FALSE) before it."
                            : "Build it with -O2.");
}

static uint32_t find_lineless(struct evidence *evidence)
{
    uint32_t mine = ancestry_of(evidence)->mine;
    const struct named_function *function = call_tree_function(evidence->tree, mine);
    return function->kind == FUNCTION_NATIVE && function->source == 0 &&
                   evidence->tree->nodes.items[mine].frame.line == 0
               ? mine
               : 0;
}

static const char *tell_lineless(struct tale tale)
{
    const char *package = tale.function->package;
    return arena_format(
        &tale.screen->scratch,
        "%s is under native code built without -g%s, so its lines are unknown. %s%s.", tale.share,
        tale.place,
        package ? "To get them, run " : "Add -g to its compiler flags; `mixprof doctor` says how",
        package ? listing_reinstall_command(tale.screen, tale.tree, package) : "");
}

static bool is_blas_proper(const struct named_function *function)
{
    return function->library && string_in_words(function->library, "libblas* libRblas*");
}

static uint32_t find_reference_blas(struct evidence *evidence)
{
    return blame(evidence, evidence->has_reference_blas &&
                               is_blas_proper(call_tree_function(evidence->tree,
                                                                 ancestry_of(evidence)->blas)));
}

static const char *tell_reference_blas(struct tale tale)
{
    return arena_format(&tale.screen->scratch,
                        "%s is in the reference BLAS%s. An optimised one, such as OpenBLAS, is "
                        "usually several times faster.",
                        tale.share, tale.place);
}

/* The checks are macros or a line or two of an accessor, so the line's text must tell. */
static uint32_t find_bounds_checks(struct evidence *evidence)
{
    static const char *const marks[] = {"check_bounds", "arma_debug_check", "arma_conform_check",
                                        "check_index", "index_out_of_bounds"};
    const struct call_tree_node *node = &evidence->tree->nodes.items[ancestry_of(evidence)->native];
    const char *name = native_of(evidence)->name ?: "";
    if (!string_in_words(name, "arma::* Rcpp::*"))
        return 0;
    bool is_check =
        string_in_words(
            name,
            "arma::arma_check* arma::arma_assert* Rcpp::Vector::offset Rcpp::Matrix::offset") ||
        strstr(name, "::check_index");
    const char *text = is_check ? NULL : place_text(&evidence->sources, &node->frame);
    for (size_t i = 0; text && i < COUNT_OF(marks); i++)
        is_check |= strstr(text, marks[i]) != NULL;
    return blame(evidence, is_check);
}

static const char *tell_bounds_checks(struct tale tale)
{
    return arena_format(&tale.screen->scratch,
                        "%s is in bounds checks%s. Once the code is right, use x[i] in Rcpp and "
                        "x.at(i," NO_BREAK_SPACE "j) in "
                        "Armadillo, or define RCPP_NO_BOUNDS_CHECK and ARMA_NO_DEBUG.",
                        tale.share, tale.place);
}

static uint32_t find_churn(struct evidence *evidence)
{
    return blame(evidence, evidence->leaf->category == CATEGORY_ALLOCATION &&
                               ancestry_of(evidence)->native != 0 &&
                               !(evidence->leaf->inner_traits & TRAIT_R_ALLOCATES));
}

static const char *tell_churn(struct tale tale)
{
    return arena_format(&tale.screen->scratch,
                        "%s is in malloc and free%s. Make temporaries once, outside the loop, and "
                        "pass by reference.",
                        tale.share, tale.place);
}

static uint32_t find_r_temporaries(struct evidence *evidence)
{
    return blame(evidence,
                 (evidence->leaf->inner_traits & TRAIT_R_ALLOCATES) &&
                     ancestry_of(evidence)->native != 0 &&
                     call_tree_function(evidence->tree, ancestry_of(evidence)->mine)->kind ==
                         FUNCTION_NATIVE);
}

static const char *tell_r_temporaries(struct tale tale)
{
    bool has_rcpp = false;
    vector_each (function, &tale.tree->index->functions)
        has_rcpp |= string_starts_with(function->name ?: "", "Rcpp::");
    return arena_format(&tale.screen->scratch,
                        "%s is in making R objects from native code%s. %s a loop, use plain "
                        "numbers or reuse a vector.",
                        tale.share, tale.place, has_rcpp ? "Every Rcpp vector is one: in" : "In");
}

static uint32_t find_collection(struct evidence *evidence)
{
    return blame(evidence, evidence->leaf->category == CATEGORY_GC);
}

static const char *tell_collection(struct tale tale)
{
    return arena_format(
        &tale.screen->scratch,
        "%s is in R's garbage collector%s. Make fewer or smaller temporary objects, or "
        "start R with a larger heap: R_GC_MEM_GROW=3.",
        tale.share, tale.place);
}

static uint32_t find_copies(struct evidence *evidence)
{
    uint32_t traits = evidence->leaf->inner_traits;
    return blame(evidence, (traits & TRAIT_COPIES) ||
                               ((traits & TRAIT_COERCES) && ancestry_of(evidence)->native != 0));
}

static const char *tell_copies(struct tale tale)
{
    return arena_format(
        &tale.screen->scratch,
        "%s is in copying R objects%s. R copies a shared object to change it, and Rcpp copies an "
        "argument of the wrong type; tracemem() shows when.",
        tale.share, tale.place);
}

static uint32_t find_callbacks(struct evidence *evidence)
{
    return ancestry_of(evidence)->callback;
}

static const char *tell_callbacks(struct tale tale)
{
    return arena_format(
        &tale.screen->scratch,
        "%s is in calling R from native code%s. In a loop, that is slower than R itself: write the "
        "callback in C++, or call it once on a whole vector.",
        tale.share, tale.place);
}

static uint32_t find_spinning(struct evidence *evidence)
{
    return blame(evidence, evidence->leaf->category == CATEGORY_SPINNING);
}

static const char *tell_spinning(struct tale tale)
{
    return arena_format(
        &tale.screen->scratch,
        "%s is threads spinning with nothing to do%s. Share the work more evenly, use fewer "
        "threads (OMP_NUM_THREADS, OPENBLAS_NUM_THREADS), or set OMP_WAIT_POLICY=passive.",
        tale.share, tale.place);
}

static const struct finding {
    double least_share; /* of the work */
    uint32_t (*find)(struct evidence *evidence);
    const char *(*tell)(struct tale tale);
} findings[] = {
    {0.10, find_unoptimised, tell_unoptimised},
    {0.25, find_lineless, tell_lineless},
    {0.20, find_reference_blas, tell_reference_blas},
    {0.08, find_bounds_checks, tell_bounds_checks},
    {0.12, find_churn, tell_churn},
    {0.15, find_r_temporaries, tell_r_temporaries},
    {0.20, find_collection, tell_collection},
    {0.12, find_copies, tell_copies},
    {0.25, find_callbacks, tell_callbacks},
    {0.15, find_spinning, tell_spinning},
};

/* Packages such as rlang evaluate R code as their very job, so in a package only a call through
 * Rcpp's or cpp11's function class is a callback. */
static bool starts_callback(const struct named_function *caller,
                            const struct named_function *function)
{
    if (function->kind == FUNCTION_R)
        return caller->kind == FUNCTION_NATIVE && !caller->package && (caller->traits & TRAIT_MINE);
    return string_in_words(
        function->name,
        "Rcpp::Function_Impl::operator() Rcpp::Function_Impl::invoke cpp11::function::operator()");
}

static struct ancestry *trace_ancestry(const struct call_tree *tree)
{
    struct ancestry *all = heap_array(tree->nodes.count, sizeof *all);
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const struct named_function *function = call_tree_function(tree, i);
        uint32_t parent = tree->nodes.items[i].parent;
        struct ancestry *own = &all[i];
        *own = all[parent];
        if (!own->callback && call_tree_function(tree, own->mine)->kind == FUNCTION_NATIVE &&
            starts_callback(call_tree_function(tree, parent), function))
            own->callback = own->mine;
        own->mine = (function->traits & TRAIT_MINE) && function->has_real_name ? i : own->mine;
        own->blas = function->traits & TRAIT_BLAS ? i : own->blas;
        if (function->kind == FUNCTION_R ||
            (function->kind == FUNCTION_NATIVE && !(function->traits & TRAIT_PLUMBING)))
            own->native = function->kind == FUNCTION_R ? 0 : i;
    }
    return all;
}

/* An optimised BLAS may have the same file name, but does its work in kernels below the routines.
 */
static bool has_reference_blas(const struct call_tree *tree)
{
    uint64_t amount[2] = {0};
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        if (is_blas_proper(call_tree_function(tree, i)))
            amount[call_tree_function(tree, i)->language == LANGUAGE_FORTRAN] +=
                tree->nodes.items[i].self.amount;
    return (double)amount[true] > 9 * (double)amount[false];
}

struct verdict {
    uint64_t amount;
    const char *text;
};

/* Adds up the finding's time, and finds the line that has most of it. */
static struct verdict weigh(struct terminal_text *screen, struct evidence *evidence,
                            const struct finding *finding, uint64_t work_amount)
{
    const struct call_tree *tree = evidence->tree;
    struct weight sum = {0};
    struct table places = {0};
    VECTOR(uint64_t) place_amount = {0};
    uint32_t hottest = 0;
    vector_each (leaf, &tree->leaves) {
        evidence->leaf = leaf;
        uint32_t node = category_is_work(leaf->category) ? finding->find(evidence) : 0;
        if (node == 0)
            continue;
        weight_add(&sum, leaf->tally->weight);
        uint32_t place = table_intern(&places, &tree->nodes.items[node].frame,
                                      sizeof(struct folded_frame), NULL);
        *vector_at(&place_amount, place) += leaf->tally->weight.amount;
        hottest = place_amount.items[place] >= place_amount.items[hottest] ? place : hottest;
    }
    struct verdict verdict = {sum.amount};
    if (hottest != 0 && sum.samples >= FEWEST_SAMPLES &&
        (double)sum.amount >= finding->least_share * (double)work_amount) {
        const struct folded_frame *frame = table_key(&places, hottest);
        const struct named_function *function = &tree->index->functions.items[frame->function];
        const char *line = place_name(&screen->scratch, &evidence->sources, frame);
        const char *place = arena_format(
            &screen->scratch, " (%s from %s%s%s)",
            place_amount.items[hottest] > sum.amount / 4 * 3
                ? "mostly"
                : format_percent(screen, place_amount.items[hottest], tree->total.amount, 0),
            function->name, line ? " at " : "", line ?: "");
        verdict.text = finding->tell(
            (struct tale){screen, format_percent(screen, sum.amount, tree->total.amount, 0), place,
                          function, tree});
    }
    table_deinit(&places);
    vector_deinit(&place_amount);
    return verdict;
}

/* The compiler is not sampled, so its time is known only for the whole job. */
static struct verdict weigh_preparation(struct terminal_text *screen, const struct call_tree *tree,
                                        uint64_t work_amount)
{
    const struct profile *profile = tree->profile;
    uint64_t compiler_ns = 0;
    for (uint32_t i = 1;
         i <= profile->counts[TABLE_PROCESS] && !selection_is_narrow(tree->selection); i++)
        if (string_in_words(profile->processes[i].command ?: "",
                            "cc1* f951 clang* flang* rustc as ld* lto1*"))
            compiler_ns += tree->metric == METRIC_CPU ? profile->processes[i].cpu_ns : 0;
    uint64_t amount = compiler_ns + tree->total.amount - work_amount;
    vector_each (leaf, &tree->leaves)
        amount -= leaf->category == CATEGORY_OVERHEAD ? leaf->tally->weight.amount : 0;
    if (amount <= work_amount || tree->total.samples == 0)
        return (struct verdict){0};
    const char *share = format_percent(screen, amount, amount + work_amount, 0);
    return (struct verdict){
        0, compiler_ns > amount / 2
               ? arena_format(
                     &screen->scratch,
                     "%s of the job is compiling and start-up, of which the compiler took %s. "
                     "sourceCpp(cacheDir" NO_BREAK_SPACE "=" NO_BREAK_SPACE
                     "...) keeps a build between runs.",
                     share, format_duration(screen, compiler_ns))
               : arena_format(&screen->scratch,
                              "%s of the job is R's start-up and loading. Load fewer packages, or "
                              "give each run more to do.",
                              share)};
}

static int compare_verdicts(const void *a, const void *b)
{
    return COMPARE(((const struct verdict *)b)->amount, ((const struct verdict *)a)->amount);
}

static void find_in_time(struct terminal_text *screen, const struct call_tree *tree,
                         bool knows_copies, string_vector *found)
{
    uint64_t work = call_tree_work(tree);
    struct evidence evidence = {
        tree, {tree}, trace_ancestry(tree), .has_reference_blas = has_reference_blas(tree)};
    struct verdict verdicts[COUNT_OF(findings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (!knows_copies || findings[i].find != find_copies)
            verdicts[i] = weigh(screen, &evidence, &findings[i], work);
    qsort(verdicts, COUNT_OF(findings), sizeof *verdicts, compare_verdicts);
    verdicts[COUNT_OF(findings)] = weigh_preparation(screen, tree, work);
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (verdicts[i].text)
            vector_push(found, verdicts[i].text);
    source_lines_deinit(&evidence.sources);
    free(evidence.ancestry);
}

void findings_find(struct terminal_text *screen, const struct call_tree *tree, string_vector *found)
{
    bool knows_copies = memory_find(screen, tree->totals, found);
    size_t limit = MAX(found->count + 1, MOST_FINDINGS);
    if (!metric_is_memory(tree->metric))
        find_in_time(screen, tree, knows_copies, found);
    found->count = MIN(found->count, limit);
}
