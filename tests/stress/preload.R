# A library in LD_PRELOAD still sees every call.
source("../stress/setup.R")
before <- .Call("threads_seen_by_preload")
print(c(work(), .Call("short_threads", 8), .Call("threads_seen_by_preload") - before))
