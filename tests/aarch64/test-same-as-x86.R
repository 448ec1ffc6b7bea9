# The same work is recorded on both architectures, and each reads what the other has recorded.

delayedAssign("ours", record("every-stack.R"))
delayedAssign("theirs", on_x86(record("every-stack.R", env = c(OPENBLAS_NUM_THREADS = 1))))

# The stacks that reach one of the functions `ends`, as far as that function. The cases give each at
# least 0.1 s. What is under half of that is left out, such as a new thread's first samples.
paths_to <- function(run, ends) {
  found <- stacks(run, "--ignore", "blas_thread_server")
  paths <- vapply(found$frames, function(frames) {
    end <- match(TRUE, frames %in% ends)
    if (is.na(end)) NA_character_ else paste(frames[seq_len(end)], collapse = " > ")
  }, "")
  names(which(tapply(found$seconds, paths, sum) > 0.05))
}

expect_whole_blas <- function(run, library) {
  testthat::expect_match(run$stdout, library)
  expect_complete(run)
  expect_complete(run, "--focus", "^(multiply|invert)$")
}

test_that("stacks are the same, though return addresses are signed", {
  expect_gte(scan(text = ours$stdout, n = 1, quiet = TRUE), 10)
  ends <- c("burn", "by_call", "by_external", "by_c", "by_fortran_", "costly", "child_work",
            "grandchild_work", "innermost", "dgemm", "dgesv")
  expected <- paths_to(theirs, ends)
  expect_setequal(sub(".* > ", "", expected), ends)
  expect_equal(paths_to(ours, ends), expected)
  expect_seconds(time_in(stacks(ours), "first > call_back > second > burn"), 0.3)
  expect_seconds(time_in(stacks(ours), "crunch > <worker> > child_work"), 0.6, stretches = 2)
  expect_whole_blas(ours, "/blas/libblas")
})

test_that("readelf agrees with the names in the system's libraries", {
  expect_equal(wrong_names(ours, registered_routines(), guest_root)$full_name, character())
})

record_openblas <- function(core, threads = 1) {
  run <- record("blas.R", env = c(
    R_LD_LIBRARY_PATH = "/usr/lib/aarch64-linux-gnu/openblas-pthread", OPENBLAS_CORETYPE = core,
    OPENBLAS_NUM_THREADS = threads, OPENBLAS_VERBOSE = 2
  ))
  testthat::expect_match(run$stderr, paste("Core:", core), ignore.case = TRUE)
  expect_whole_blas(run, "openblas")
  run
}

# OpenBLAS has kernels in assembly for each kind of core.
for (core in c("NEOVERSEN1", "ARMV8", "CORTEXA53", "THUNDERX2T99")) {
  test_that(paste("stacks are the same in OpenBLAS for", core), {
    expect_equal(paths_to(record_openblas(core), c("dgemm", "dgesv")),
                 sub(".*(for_a_while)", "\\1", paths_to(theirs, c("dgemm", "dgesv"))))
  })
}

test_that("OpenBLAS's threads work under the R call", {
  found <- stacks(record_openblas("NEOVERSEN1", threads = 2), "--ignore", "<spinning>")
  expect_gt(time_in(found, "multiply > %*% > dgemm > <worker>"), 0)
})

test_that("either reads, compares and merges the profiles of both alike", {
  expect_equal(query(ours, "SELECT architecture FROM run")[[1]], "aarch64")
  merged <- replicate(2, list(path = file.path(new_folder(), "both.mixprof")), simplify = FALSE)
  output_of(c(guest_mixprof, "merge", theirs$path, ours$path, "-o", merged[[1]]$path))
  output_of(c(mixprof_path, "merge", ours$path, theirs$path, "-o", merged[[2]]$path))
  for (both in merged) {
    expect_equal(report(both)$samples, report(ours)$samples + report(theirs)$samples)
    expect_seconds(row_of(report(both), "innermost")$total, 0.4, stretches = 2)
  }
  commands <- list(c("diff", ours$path, theirs$path), c("summary", merged[[2]]$path))
  for (path in c(ours$path, theirs$path)) {
    commands <- c(commands, lapply(c("report", "tree", "annotate"), c, path),
                  list(c("annotate", "--asm", "--function", "^innermost$", path)))
  }
  for (command in commands) {
    expect_equal(output_of(c(guest_mixprof, command)), output_of(c(mixprof_path, command)),
                 label = toString(command))
  }
  changes <- output_of(c(mixprof_path, "diff", "--format", "json", ours$path, theirs$path))
  row <- row_of(jsonlite::fromJSON(changes), "innermost")
  for (seconds in c(row$total_before, row$total_after)) expect_seconds(seconds, 0.2)
  assembly <- function(run) mixprof("annotate", "--asm", "--function", "^innermost$", run$path)
  expect_match(assembly(ours)$stdout, "ldr +w\\d+, \\[sp")
  expect_match(assembly(theirs)$stdout, "mov.*rsp")
})

test_that("calls are counted the same without optimisation", {
  counts <- function() {
    command <- build_counted(flags = "-O0")
    output_of(command)
    code <- sprintf("dyn.load('%s'); .Call('everything'); .Call('in_a_loop', 1000)",
                    command[length(command) - 1])
    # The C runtime's own functions can be counted only on AArch64, where they have unwind entries.
    query(record("--count", "counted", "-e", code), "SELECT full_name, sum(count) AS calls
      FROM arc JOIN function ON function.id = arc.function WHERE full_name NOT IN
      ('frame_dummy', 'register_tm_clones', 'deregister_tm_clones', '__do_global_dtors_aux')
      GROUP BY 1 ORDER BY 1")
  }
  expected <- on_x86(counts())
  expect_gt(nrow(expected), 100)
  expect_equal(counts(), expected)
})

test_that("sampled memory is within four standard errors of what x86-64 counts exactly", {
  script <- write_file("blocks.R", c(
    "source('helpers.R')",
    "load_c(c('#include <stdlib.h>', 'static void *volatile block;',",
    "  'SEXP blocks(void) { for (int i = 0; i < 200000; i++) free(block = malloc(1 + i % 8000));',",
    "  '  return R_NilValue; }'))",
    "vectors <- compiler::cmpfun(function() for (i in 1:20000) raw(1000 + i))",
    "x <- .Call('blocks'); vectors()"
  ))
  exact <- on_x86(record("--memory=exact", script))
  run <- record("--memory", script)
  for (focus in c("^blocks$", "^vectors$")) {
    sampled <- report(run, "--metric", "alloc", "--focus", focus)
    truth <- report(exact, "--metric", "alloc", "--focus", focus)$total
    expect_lt(sampled$standard_error, 0.1 * truth)
    expect_lt(abs(sampled$total - truth), 4 * sampled$standard_error)
  }
})
