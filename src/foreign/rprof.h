/* An Rprof file as a profile. */
#pragma once

#include "foreign/import.h"

MUST_CHECK struct error *rprof_import(struct import *import);
