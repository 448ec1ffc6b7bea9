/* What is found in R's code. Its argument is the folder of a real R. */
#include "debuginfo/r_probe.h"
#include "listing.h"

static void check_small_r(const char *dll)
{
    struct object *object = open_object(dll);
    struct r_internals internals;
    struct error *error = r_probe_internals(object, NULL, &internals);
    CHECK(!error, "%s: %s", dll, error->message);
    CHECK(internals.layout.first_version == R_VERSION_NUMBER(4, 4), "%s", dll);
    CHECK(internals.bytecode == listed_address(dll, "bytecode"), "%s", dll);
    CHECK(internals.bytecode_pc == listed_address(dll, "bytecode_pc"), "%s", dll);
    CHECK(internals.promises == listed_address(dll, "promises"), "%s", dll);
    CHECK(r_probe_collector(object) == listed_address(dll, "collect"), "%s", dll);
    object_close(object);
}

static void check_real_r(const char *home)
{
    char *dll = heap_format("%s/bin/x64/R.dll", home);
    char *version = r_probe_version(NULL, home);
    CHECK(version && version[0] == '4', "%s", home);
    struct object *object = open_object(dll);
    struct r_internals internals;
    /* Without a version, only the code can tell the layout. */
    struct error *error = r_probe_internals(object, NULL, &internals);
    CHECK(!error, "%s", error->message);
    CHECK(internals.bytecode && internals.bytecode_pc && internals.promises, "R %s", version);
    CHECK(r_probe_collector(object) && r_probe_duplicator(object), "R %s", version);
    for (int i = 0; i < R_EXPORT_COUNT; i++)
        CHECK(object_export(object, r_export_names[i]), "%s", r_export_names[i]);
    object_close(object);
    free(version);
    free(dll);
}

int main(int count, char **arguments)
{
    CHECK(count == 2, "usage: test_r_probe R_HOME");
    check_small_r("r-O0.dll");
    check_small_r("r-O2.dll");
    check_small_r("r-O3.dll");
    struct r_internals internals;
    CHECK(r_probe_internals(open_object("r-changed.dll"), "4.4.1", &internals),
          "a layout that is not the version's must be refused");
    check_real_r(arguments[1]);
    return 0;
}
