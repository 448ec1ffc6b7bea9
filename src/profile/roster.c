#include "profile/roster.h"

#include "profile/libraries.h"

static const char *const runtime_names[RUNTIME_END] = {
    [RUNTIME_GC] = "<GC>",
    [RUNTIME_JIT] = "<JIT>",
    [RUNTIME_STARTUP] = "<startup>",
    [RUNTIME_TOP_LEVEL] = "<top level>",
    [RUNTIME_TRUNCATED] = "<truncated>",
    [RUNTIME_UNSAMPLED] = "<unsampled>",
    [RUNTIME_WAITING] = "<waiting>",
    [RUNTIME_PREEMPTED] = "<preempted>",
    [RUNTIME_WORKER] = "<worker>",
    [RUNTIME_SPINNING] = "<spinning>",
    [RUNTIME_HIDDEN] = "<hidden>",
};

/* A native function matches only if it is plumbing or BLAS. A NULL package matches any. */
static const struct known_functions {
    enum function_kind kind;
    const char *package;
    const char *names;
    enum trait trait;
} known_functions[] = {
    {FUNCTION_R, "base",
     "tryCatchList tryCatchOne doTryCatch withOneRestart withRestartList doWithOneRestart",
     TRAIT_HIDDEN},
    {FUNCTION_R, NULL, ".local", TRAIT_HIDDEN},
    {FUNCTION_R, "compiler", "tryCmpfun tryCompile checkCompilerOptions", TRAIT_JIT},
    {FUNCTION_R, "base",
     "library require loadNamespace requireNamespace attachNamespace dyn.load library.dynam",
     TRAIT_LOADS},
    {FUNCTION_BUILTIN, "base", "lazyLoadDBfetch dyn.load", TRAIT_LOADS},
    {FUNCTION_R, "Rcpp", "sourceCpp cppFunction", TRAIT_LOADS},
    {FUNCTION_R, "cpp11", "cpp_source cpp_function", TRAIT_LOADS},
    {FUNCTION_R, "pkgload", "load_all", TRAIT_LOADS},
    {FUNCTION_R, "base", "source", TRAIT_RUNS_SCRIPT},
    {FUNCTION_BUILTIN, "base",
     ".Call .C .Fortran .External .External2 .Call.graphics "
     ".External.graphics",
     TRAIT_CALLS_NATIVE},
    {FUNCTION_NATIVE, NULL, "Rf_initialize_R setup_Rmainloop", TRAIT_STARTUP},
    {FUNCTION_NATIVE, NULL,
     "malloc calloc realloc free posix_memalign aligned_alloc memalign Rf_alloc* Rf_cons CONS_NR "
     "R_alloc R_chk_calloc R_chk_realloc R_chk_free",
     TRAIT_ALLOCATES},
    {FUNCTION_NATIVE, NULL,
     "blas_thread_server exec_blas_async_wait inner_thread inner_advanced_thread sched_yield",
     TRAIT_SPINS},
    {FUNCTION_NATIVE, NULL,
     "omp_get_* GOMP_loop_dynamic* GOMP_loop_guided* GOMP_loop_nonmonotonic* GOMP_loop_runtime* "
     "GOMP_loop_maybe* GOMP_loop_ull* GOMP_task __kmpc_dispatch* __kmpc_for_static* pthread_create",
     TRAIT_SCHEDULES},
    {FUNCTION_NATIVE, NULL, "write", TRAIT_WRITES},
};

static uint32_t library_traits(const struct library *library)
{
    static const uint32_t class_traits[] = {
        [LIBRARY_OTHER] = 0,
        [LIBRARY_SYSTEM] = TRAIT_PLUMBING,
        [LIBRARY_BLAS] = TRAIT_BLAS,
        [LIBRARY_POOL] = TRAIT_PLUMBING | TRAIT_POOL | TRAIT_SPINS,
        [LIBRARY_AGENT] = TRAIT_PLUMBING | TRAIT_HIDDEN | TRAIT_AGENT,
    };
    return library->is_r ? TRAIT_PLUMBING | TRAIT_EVALUATOR
                         : class_traits[library_class_of(library->path)];
}

static uint32_t author_traits(const struct function *function, const char *name)
{
    const char *package = function->package ? function->package : "";
    if (function->kind != FUNCTION_NATIVE)
        return string_in_words(package, "base methods compiler") ? TRAIT_SUPPORT : 0;
    if (string_in_words(name, "std::* __gnu_cxx::* Rcpp::* cpp11::* arma::* Eigen::* boost::* "
                              "tbb::* RcppParallel::*"))
        return TRAIT_SUPPORT;
    /* Rcpp and cpp11 call theirs _package_function, with an underscore for each dot. */
    size_t length = strlen(package);
    bool is_wrapper =
        length > 0 && name[0] == '_' && strlen(name) > length && name[length + 1] == '_';
    for (size_t i = 0; is_wrapper && i < length; i++)
        is_wrapper = name[i + 1] == (package[i] == '.' ? '_' : package[i]);
    return is_wrapper || string_in_words(name, "sourceCpp_* _code_*") ? TRAIT_GLUE : 0;
}

static uint32_t traits_of(const struct function *function, uint32_t traits)
{
    const char *name = function->name ? function->name : "";
    traits |= author_traits(function, name);
    if (function->role == ROLE_COLLECTOR)
        traits |= TRAIT_COLLECTOR;
    if (function->role == ROLE_STUB || (function->library && string_equals(name, "_start")))
        traits |= TRAIT_HIDDEN;
    /* RcppParallel has TBB compiled in. */
    if (function->kind == FUNCTION_NATIVE &&
        string_in_words(name, "tbb::detail::r1::* tbb::internal::rml::*"))
        traits |= TRAIT_PLUMBING | TRAIT_POOL | TRAIT_SPINS;
    if (function->kind == FUNCTION_NATIVE && !(traits & (TRAIT_PLUMBING | TRAIT_BLAS)))
        return traits;
    if (string_starts_with(name, "operator new") || string_starts_with(name, "operator delete"))
        traits |= TRAIT_ALLOCATES;
    for (size_t i = 0; i < COUNT_OF(known_functions); i++) {
        const struct known_functions *known = &known_functions[i];
        if (known->kind == function->kind && string_in_words(name, known->names) &&
            (!known->package ||
             (function->package && string_equals(function->package, known->package))))
            traits |= known->trait;
    }
    return traits;
}

static const char *invent_name(struct roster *roster, const struct profile *profile,
                               const struct function *function, const char *library)
{
    const char *file = profile->sources[function->source].path;
    if (function->kind != FUNCTION_NATIVE)
        return file ? arena_format(&roster->arena, "<anonymous> (%s:%u)", path_base(file),
                                   function->line)
                    : "<anonymous>";
    if (!library)
        return "<unknown code>";
    if (function->address == 0)
        return arena_format(&roster->arena, "%s+<unknown>", library);
    return arena_format(&roster->arena, "%s+0x%lx", library, function->address);
}

static struct named_function name_function(struct roster *roster, const struct profile *profile,
                                           const struct function *function, bool uses_full_names)
{
    const char *path = profile->libraries[function->library].path;
    struct named_function named = {
        .kind = function->kind,
        .package = function->package,
        .library = path ? path_base(path) : NULL,
        .source = function->source,
        .line = function->line,
        .language = function->language,
        /* An R function that was never given a name lacks nothing. */
        .has_real_name = function->name || function->kind != FUNCTION_NATIVE,
    };
    named.name =
        function->name ? function->name : invent_name(roster, profile, function, named.library);
    named.full_name = function->full_name ? function->full_name : named.name;
    if (uses_full_names && function->language != LANGUAGE_FORTRAN)
        named.name = named.full_name;
    named.label = named.name;
    if (function->role == ROLE_NAMESPACE && function->package) {
        named.full_name = arena_format(&roster->arena, "%s::%s", function->package, named.name);
        named.label = string_equals(function->package, "base") ? named.name : named.full_name;
    }
    return named;
}

static uint32_t enrol(struct roster *roster, const struct named_function *function)
{
    const char *owner = function->package ? function->package : function->library;
    char *key = heap_format("%d/%s/%s", function->kind, owner ? owner : "", function->name);
    bool is_new;
    uint32_t number = table_intern_string(&roster->keys, key, &is_new);
    free(key);
    struct named_function *known = vector_at(&roster->functions, number);
    uint32_t traits = known->traits | function->traits;
    if (is_new || (!known->source && function->source))
        *known = *function;
    known->traits = traits;
    return number;
}

void roster_init(struct roster *roster, const struct profile *profile, bool uses_full_names)
{
    uint32_t count = profile->counts[TABLE_FUNCTION];
    *roster = (struct roster){.numbers = heap_array(count + 1, sizeof(uint32_t)),
                              .traits = heap_array(count + 1, sizeof(uint32_t))};
    for (int i = 1; i < RUNTIME_END; i++) {
        const char *name = runtime_names[i];
        enrol(roster,
              &(struct named_function){FUNCTION_RUNTIME, name, name, name, .has_real_name = true});
    }
    uint32_t *inherited = heap_array(profile->counts[TABLE_LIBRARY] + 1, sizeof *inherited);
    for (uint32_t i = 1; i <= profile->counts[TABLE_LIBRARY]; i++)
        inherited[i] = library_traits(&profile->libraries[i]);
    for (uint32_t i = 1; i <= count; i++) {
        const struct function *function = &profile->functions[i];
        struct named_function named = name_function(roster, profile, function, uses_full_names);
        named.traits = roster->traits[i] = traits_of(function, inherited[function->library]);
        roster->numbers[i] = enrol(roster, &named);
        if ((named.traits & TRAIT_EVALUATOR) &&
            string_in_words(named.name, "Rf_eval setup_Rmainloop"))
            roster->r_library = named.library;
    }
    free(inherited);
}

void roster_deinit(struct roster *roster)
{
    vector_deinit(&roster->functions);
    free(roster->numbers);
    free(roster->traits);
    table_deinit(&roster->keys);
    arena_deinit(&roster->arena);
}
