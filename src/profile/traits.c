#include "profile/traits.h"

#include "profile/libraries.h"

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
     "malloc calloc realloc free posix_memalign aligned_alloc memalign reallocarray Rf_alloc* "
     "Rf_cons CONS_NR "
     "R_alloc R_chk_calloc R_chk_realloc R_chk_free",
     TRAIT_ALLOCATES},
    {FUNCTION_NATIVE, NULL,
     "blas_thread_server exec_blas_async_wait inner_thread inner_advanced_thread sched_yield",
     TRAIT_SPINS},
    {FUNCTION_NATIVE, NULL,
     "omp_get_* GOMP_loop_dynamic* GOMP_loop_guided* GOMP_loop_nonmonotonic* GOMP_loop_runtime* "
     "GOMP_loop_maybe* GOMP_loop_ull* GOMP_task __kmpc_dispatch* __kmpc_for_static* pthread_create",
     TRAIT_SCHEDULES},
    {FUNCTION_NATIVE, NULL,
     "Rf_duplicate Rf_shallow_duplicate R_shallow_duplicate_attr R_duplicate_attr duplicate1",
     TRAIT_COPIES},
    {FUNCTION_NATIVE, NULL, "Rf_coerceVector", TRAIT_COERCES},
    {FUNCTION_NATIVE, NULL, "Rf_alloc* Rf_cons CONS_NR R_alloc", TRAIT_R_ALLOCATES},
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
    if (string_in_words(path_base(library->path ?: ""), "libstdc++* libc++*"))
        return TRAIT_PLUMBING | TRAIT_CXX_RUNTIME;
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
    if (function->language == LANGUAGE_RUST &&
        string_in_words(name, "core::* alloc::* hashbrown::* extendr_api::* __rustc::*"))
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
    if (string_starts_with(name, "Rcpp::Rcpp_precious_"))
        traits |= TRAIT_R_ALLOCATES;
    if (string_in_words(
            name,
            "Rcpp::as Rcpp::internal::as Rcpp::r_cast Rcpp::internal::r_true_cast cpp11::as_cpp"))
        traits |= TRAIT_CONVERTS;
    if (function->role == ROLE_DUPLICATOR && (traits & TRAIT_EVALUATOR))
        traits |= TRAIT_COPIES;
    if (function->role == ROLE_COLLECTOR)
        traits |= TRAIT_COLLECTOR;
    if (function->role == ROLE_STUB || (function->library && string_equals(name, "_start")))
        traits |= TRAIT_HIDDEN;
    /* An intrinsic is one instruction of its caller's. */
    if (function->kind == FUNCTION_NATIVE && string_in_words(name, "_mm_* _mm256_* _mm512_*"))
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

static bool is_my_package(const char *package, const struct selection *selection)
{
    vector_each (name, &selection->my_packages)
        if (string_equals(*name, package))
            return true;
    return selection->my_packages.count == 0 &&
           !string_in_words(
               package,
               "base compiler datasets graphics grDevices grid methods parallel splines stats "
               "stats4 tcltk tools utils Rcpp cpp11 R6 rlang pkgload");
}

/* Outside packages, a library called lib-something is someone else's, unless it has its source. */
static bool is_mine(const struct profile *profile, const struct function *function, uint32_t traits,
                    const struct selection *selection)
{
    const struct source *source = &profile->sources[function->source];
    const char *library = profile->libraries[function->library].path;
    if ((traits & (TRAIT_PLUMBING | TRAIT_HIDDEN | TRAIT_BLAS | TRAIT_SUPPORT | TRAIT_GLUE)) ||
        source->is_foreign)
        return false;
    if (function->package)
        return is_my_package(function->package, selection);
    return function->kind == FUNCTION_R || source->digest != 0 ||
           (library && !string_starts_with(path_base(library), "lib"));
}

uint32_t *traits_find(const struct profile *profile, const struct selection *selection)
{
    uint32_t *traits = heap_array(profile->counts[TABLE_FUNCTION] + 1, sizeof *traits);
    uint32_t *inherited = heap_array(profile->counts[TABLE_LIBRARY] + 1, sizeof *inherited);
    for (uint32_t i = 1; i <= profile->counts[TABLE_LIBRARY]; i++)
        inherited[i] = library_traits(&profile->libraries[i]);
    for (uint32_t i = 1; i <= profile->counts[TABLE_FUNCTION]; i++) {
        const struct function *function = &profile->functions[i];
        traits[i] = traits_of(function, inherited[function->library]);
        traits[i] |= function->is_unoptimised ? TRAIT_UNOPTIMISED : 0;
        traits[i] |= is_mine(profile, function, traits[i], selection) ? TRAIT_MINE : 0;
    }
    free(inherited);
    return traits;
}
