# `mixprof run` names this file in R_TESTS, which R sources before any profile of the user's.
#
# Top-level code has no srcref, and nothing of mixprof's is in R's process to count the lines that
# it reads. So a task callback keeps the first line of the current expression in `line`, where the
# recorder reads it. It is 0 whenever it would be a guess.
local(envir = new.env(parent = baseenv()), {
  folder <- Sys.getenv("MIXPROF_SCRIPT_FOLDER")
  Sys.unsetenv("MIXPROF_SCRIPT_FOLDER")
  # R tells of a syntax error itself, when it gets there.
  expressions <- tryCatch(
    suppressWarnings(parse(file.path(folder, "script.R"), keep.source = TRUE,
                           srcfile = srcfile("script.R"))),
    error = function(e) expression()
  )
  starts <- c(vapply(attr(expressions, "srcref"), function(srcref) srcref[[7]], 0L), 0L)
  done <- 0L
  # Bytecode would keep a single number in the binding itself.
  line <- c(starts[1], 0L)

  # After an error, or if the script reads its own lines as input, R is not where the count says.
  advance <- function(expression, ...) {
    done <<- done + 1L
    is_in_step <- done < length(expressions) && is.null(getOption("error")) &&
      identical(all.names(expression, max.names = 64L),
                all.names(expressions[[done]], max.names = 64L))
    line <<- c(if (is_in_step) starts[done + 1L] else 0L, 0L)
    is_in_step
  }
  if (length(expressions) > 0) addTaskCallback(advance, name = "mixprof")
  cat(Sys.getpid(), format.default(environment(advance)), "\n", file = file.path(folder, "place"))
  source(Sys.getenv("MIXPROF_KEEP_SOURCE"), local = TRUE)
  Sys.unsetenv("MIXPROF_KEEP_SOURCE")
})
