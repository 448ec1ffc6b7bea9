/* For a build that cannot read libraries. */
#include "import/gperftools.h"

struct error *gperftools_import(struct import *import)
{
    return error_failure("%s is gperftools', and holds only addresses; this mixprof was built "
                         "without elfutils, which it takes to name them",
                         import->path);
}
