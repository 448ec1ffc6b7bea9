# Usage: Rscript tests/faults/run.R STEP, through `make fault-test`.
#
# Fails the recorder's Nth write, and its Nth allocation, for each N of a short job: that call
# alone, and that call with all later ones. The program must be unharmed, and what mixprof says
# that it kept must be there. With a STEP over 1, only every so many allocations are tried.
step <- as.integer(commandArgs(trailingOnly = TRUE)[1])
Sys.setenv(MIXPROF_TEST_R_BIN = dirname(Sys.which("Rscript")))
setwd("tests/e2e")
source("helper-files.R")
source("helper-run.R")
source("helper-read.R")

built <- new_folder()
job <- file.path(built, "brief")
shim <- file.path(built, "faults.so")
invisible(output_of(c("cc", "-O1", "-g", "-o", job, "brief.c")))
invisible(output_of(c("cc", "-O1", "-shared", "-fPIC", "-o", shim, "faults.c")))

# Each sentence that mixprof may print, with a check of what it claims. `found` has its groups.
is_whole <- function(path) !report(list(path = path))$partial
claims <- list(
  "the whole profile (?:is )?in (\\S+)$" = function(found) is_whole(found[1]),
  "(\\d+) of (\\d+) samples were lost, and the rest are in (\\S+)$" = function(found) {
    report(list(path = found[3]))$samples == diff(as.numeric(found[1:2]))
  },
  "s were saved, in (\\S+)$" = function(found) !is_whole(found[1]),
  "all \\d+ samples were lost$|nothing was saved$" = function(found) TRUE
)

check_claim <- function(line) {
  for (pattern in names(claims)) {
    found <- regmatches(line, regexec(pattern, line, perl = TRUE))[[1]]
    if (length(found) > 0) return(isTRUE(claims[[pattern]](found[-1])))
  }
  NA
}

# What is wrong with one run, or NULL.
judge <- function(result, path, kind, lasts) {
  lines <- lines_of(result$stderr)
  # A failure before the program has started is mixprof's own.
  if (all(result$stdout == "", kind == "allocation", result$status %in% c(1, 125))) {
    return(if (length(lines) != 1) "it gave no reason for not starting")
  }
  if (result$stdout != "unharmed\n" || result$status != 7) return("the program was harmed")
  if (all(kind == "write", !lasts, any(grepl("were lost", lines)))) return("it cost samples")
  judge_claims(lines, path)
}

judge_claims <- function(lines, path) {
  verdicts <- vapply(lines, check_claim, TRUE)
  if (any(!verdicts, na.rm = TRUE)) return("a claim is false")
  is_claimed <- any(verdicts, na.rm = TRUE)
  if (!is_claimed && !is_whole(path)) return("the profile is silently unfinished")
  if (length(lines) == 0 && !is_right(path)) "the profile is silently wrong"
}

# The job burns 25 ms in one function; the tick may be 10 ms.
is_right <- function(path) {
  rows <- report(list(path = path))$rows
  sum(rows$total[rows$name == "brief_work"]) > 0.015 - tick && "main" %in% rows$name
}

# NA if the job makes fewer calls than that.
attempt <- function(at, kind, lasts) {
  folder <- tempfile(sprintf("fault-%d-", at))
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  path <- file.path(folder, "p.mixprof")
  mark <- file.path(folder, "mark")
  command <- c(mixprof_path, "run", "-q", "-o", path, "--", job)
  result <- execute(c(paste0("LD_PRELOAD=", shim), command),
                    env = c(FAULT_KIND = kind, FAULT_AT = at, FAULT_MARK = mark, TMPDIR = folder,
                            if (lasts) c(FAULT_LASTS = "yes")))
  problem <- tryCatch(judge(result, path, kind, lasts), error = conditionMessage)
  if (!is.null(problem)) return(sprintf("call %d: %s\n%s", at, problem, result$stderr))
  if (dir.exists(mark)) "" else NA
}

sweep_calls <- function(kind, lasts) {
  stride <- if (kind == "write") 1 else step
  outcomes <- character()
  while (length(outcomes) == 0 || !all(is.na(tail(outcomes, 10)))) {
    calls <- (length(outcomes) + 0:49) * stride + 1
    outcomes <- c(outcomes, unlist(parallel::mclapply(calls, attempt, kind, lasts, mc.cores = 2)))
  }
  problems <- outcomes[!is.na(outcomes) & nzchar(outcomes)]
  cat(sprintf("%-10s %-12s %5d calls, %d wrong\n", kind, if (lasts) "from then on" else "once",
              sum(!is.na(outcomes)), length(problems)), head(problems, 10), sep = "")
  length(problems) == 0 && sum(!is.na(outcomes)) >= 10
}

is_good <- mapply(sweep_calls, rep(c("write", "allocation"), each = 2), c(FALSE, TRUE))
cat(sprintf("%d passed, %d failed\n", sum(is_good), sum(!is_good)))
quit(status = !all(is_good))
