#pragma once

#define MIXPROF_VERSION "0.1.0"
