# `mixprof run` names this file in R_TESTS, which R sources before any profile of
# the user's. It turns on keep.source, for R's lines, and puts R_TESTS back.
options(keep.source = TRUE)
local({
  theirs <- Sys.getenv("MIXPROF_R_TESTS", NA)
  Sys.unsetenv(c("R_TESTS", "MIXPROF_R_TESTS"))
  if (!is.na(theirs)) {
    Sys.setenv(R_TESTS = theirs)
    if (nzchar(theirs)) source(theirs)
  }
})
