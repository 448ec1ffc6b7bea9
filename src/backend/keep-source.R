# `mixprof run` names this file in R_TESTS, which R sources before any profile of
# the user's. It turns on keep.source, for R's lines, and puts R_TESTS back.
options(keep.source = TRUE)

# R compiles a loop at the top level before it runs it. It keeps the lines of the loop's body only
# if it is given a srcref to start from, which a script's top level lacks. This supplies a brace's.
setHook(packageEvent("compiler", "onLoad"), function(...) {
  first_brace <- function(code) {
    srcrefs <- attr(code, "srcref")
    if (is.list(srcrefs)) return(srcrefs[[1]])
    for (part in Filter(is.call, as.list(code))) {
      found <- first_brace(part)
      if (!is.null(found)) return(found)
    }
  }
  compiler <- asNamespace("compiler")
  original <- compiler$tryCompile
  wrapper <- function(e, env, options, srcref) {
    original(e, env, options, if (is.null(srcref)) first_brace(e) else srcref)
  }
  # As a function of that package, it counts as the compiler's time.
  environment(wrapper) <- list2env(list(original = original, first_brace = first_brace),
                                   parent = compiler)
  unlockBinding("tryCompile", compiler)
  compiler$tryCompile <- wrapper
  lockBinding("tryCompile", compiler)
})

local({
  theirs <- Sys.getenv("MIXPROF_R_TESTS", NA)
  Sys.unsetenv(c("R_TESTS", "MIXPROF_R_TESTS"))
  if (!is.na(theirs)) {
    Sys.setenv(R_TESTS = theirs)
    if (nzchar(theirs)) source(theirs)
  }
})
