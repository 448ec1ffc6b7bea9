#include "profile/traits.h"

#include "profile/libraries.h"

/* Rcpp and cpp11 call theirs _package_function, with an underscore for each dot. */
static bool is_generated_wrapper(const char *name, const char *package)
{
    size_t length = strlen(package);
    bool is_wrapper =
        length > 0 && name[0] == '_' && strlen(name) > length && name[length + 1] == '_';
    for (size_t i = 0; is_wrapper && i < length; i++)
        is_wrapper = name[i + 1] == (package[i] == '.' ? '_' : package[i]);
    return is_wrapper;
}

static uint32_t traits_of(const struct function *function, uint32_t traits)
{
    const char *name = function->name ?: "";
    traits = library_add_function_traits(function, traits);
    if (function->kind == FUNCTION_NATIVE && !(traits & TRAIT_SUPPORT) &&
        is_generated_wrapper(name, function->package ?: ""))
        traits |= TRAIT_GLUE;
    if (function->role == ROLE_DUPLICATOR && (traits & TRAIT_EVALUATOR))
        traits |= TRAIT_COPIES;
    if (function->role == ROLE_COLLECTOR)
        traits |= TRAIT_COLLECTOR;
    if (function->role == ROLE_STUB || (function->library && string_equals(name, "_start")))
        traits |= TRAIT_HIDDEN;
    return traits | (function->is_unoptimised ? TRAIT_UNOPTIMISED : 0);
}

static bool is_my_package(const char *package, const struct selection *selection)
{
    vector_each (name, &selection->my_packages)
        if (string_equals(*name, package))
            return true;
    return selection->my_packages.count == 0 && !library_is_infrastructure(package);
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
    for (uint32_t i = 1; i <= profile->counts[TABLE_LIBRARY]; i++) {
        inherited[i] = library_traits(profile->libraries[i].path);
        if (profile->libraries[i].is_r && !(inherited[i] & TRAIT_CXX_RUNTIME))
            inherited[i] = TRAIT_PLUMBING | TRAIT_EVALUATOR;
    }
    for (uint32_t i = 1; i <= profile->counts[TABLE_FUNCTION]; i++) {
        const struct function *function = &profile->functions[i];
        traits[i] = traits_of(function, inherited[function->library]);
        traits[i] |= is_mine(profile, function, traits[i], selection) ? TRAIT_MINE : 0;
    }
    free(inherited);
    return traits;
}
