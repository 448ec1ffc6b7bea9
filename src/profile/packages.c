#include "profile/packages.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/os.h"

enum { DESCRIPTION_LIMIT = 1 << 20 };

char *description_version(const char *folder)
{
    static const char field[] = "Version:";
    char *path = heap_format("%s/DESCRIPTION", folder);
    struct text text = {0};
    char *version = NULL;
    char *rest = file_read(path, DESCRIPTION_LIMIT, &text) ? text.items : NULL;
    for (const char *line; !version && (line = strsep(&rest, "\n"));) {
        if (!string_starts_with(line, field))
            continue;
        line += strlen(field) + strspn(line + strlen(field), " \t");
        version = heap_format("%.*s", (int)strspn(line, "0123456789.-"), line);
    }
    text_deinit(&text);
    free(path);
    return version;
}

/* Libraries are in PACKAGE/libs, or a folder below for one architecture, or PACKAGE/lib. */
char *installed_folder_of(const char *path)
{
    for (int levels = 2; levels <= 3; levels++) {
        char *folder = path_parent(path, levels);
        char *marker = heap_format("%s/Meta/package.rds", folder);
        bool is_package = folder[0] && access(marker, F_OK) == 0;
        free(marker);
        if (is_package)
            return folder;
        free(folder);
    }
    return NULL;
}

/* pkgload loads a copy of a package's library from a temporary folder. */
char *package_of(const char *path)
{
    char *installed = installed_folder_of(path);
    char *package = installed ? heap_string(path_base(installed)) : NULL;
    free(installed);
    char *folder = path_parent(path, 1);
    if (!package && string_starts_with(path_base(folder), "pkgload") &&
        string_ends_with(path, ".so"))
        package =
            heap_format("%.*s", (int)(strlen(path_base(path)) - strlen(".so")), path_base(path));
    free(folder);
    return package;
}
