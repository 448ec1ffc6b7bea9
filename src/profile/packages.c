#include "profile/packages.h"

#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"

enum { DESCRIPTION_LIMIT = 1 << 20 };

/* The rest of the line that a field starts on, or NULL. */
static const char *find_field(const struct text *description, const char *name)
{
    for (const char *line = description->items; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (string_starts_with(line, name) && line[strlen(name)] == ':')
            return line + strlen(name) + 1 + strspn(line + strlen(name) + 1, " \t");
    }
    return NULL;
}

static struct text read_description(const char *root, const char *folder)
{
    char *path = heap_format("%s/DESCRIPTION", folder);
    struct text text = {0};
    if (!file_read_in(root, path, DESCRIPTION_LIMIT, &text))
        text_deinit(&text);
    free(path);
    return text;
}

char *description_version(const char *root, const char *folder)
{
    struct text text = read_description(root, folder);
    const char *value = find_field(&text, "Version");
    char *version = value ? heap_format("%.*s", (int)strspn(value, "0123456789.-"), value) : NULL;
    text_deinit(&text);
    return version;
}

/* Installing adds Built. CRAN and its kin add Repository, Bioconductor git_url, and remotes, pak
 * and renv RemoteType; R's own packages have a Priority. */
bool description_is_local(const char *root, const char *folder)
{
    struct text text = read_description(root, folder);
    const char *remote = find_field(&text, "RemoteType");
    bool is_local = !find_field(&text, "Built") ||
                    (remote ? string_starts_with(remote, "local")
                            : !find_field(&text, "Repository") && !find_field(&text, "git_url") &&
                                  !find_field(&text, "Priority"));
    text_deinit(&text);
    return is_local;
}

/* Libraries are in PACKAGE/libs, or a folder below for one architecture, or PACKAGE/lib. */
char *installed_folder_of(const char *root, const char *path)
{
    for (int levels = 2; levels <= 3; levels++) {
        char *folder = path_parent(path, levels);
        char *marker = heap_format("%s/Meta/package.rds", folder);
        bool is_package = folder[0] && path_exists_in(root, marker);
        free(marker);
        if (is_package)
            return folder;
        free(folder);
    }
    return NULL;
}

/* pkgload loads a copy of a package's library from a temporary folder. */
char *package_of(const char *root, const char *path)
{
    char *installed = installed_folder_of(root, path);
    char *package = installed ? heap_string(path_base(installed)) : NULL;
    free(installed);
    char *folder = path_parent(path, 1);
    const char *name = path_base(path);
    if (!package && string_starts_with(path_base(folder), "pkgload") &&
        (string_ends_with(name, ".so") || string_ends_with(name, ".dll")))
        package = heap_format("%.*s", (int)(strrchr(name, '.') - name), name);
    free(folder);
    return package;
}
