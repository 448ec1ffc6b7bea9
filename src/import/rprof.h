/* An Rprof file as a profile. */
#pragma once

#include "import/import.h"

MUST_CHECK struct error *rprof_import(struct import *import);
