spline <- file.path(workloads, "spline.R")
spline_functions <- c("bsplvb", "bvalue", "bsplvd", "sinerp", "sslvrg", "sgram", "stxwx")
small <- record("--count", "stats", spline, "500", "2")
large <- record("--count", "stats", spline, "2000", "3")
fields_of <- function(row, ...) unname(unlist(row[c(...)]))
text_of <- function(command, run, ...) output_of(c(mixprof_path, command, run$path, ...))

test_that("the counts in a stripped library are those that callgrind and uftrace give", {
  expect_equal(calls_of(small, spline_functions), c(16940, 14500, 15980, 29, 29, 2, 2))
  expect_equal(calls_of(large, spline_functions), c(91042, 82000, 89014, 41, 41, 3, 3))
  pairs <- subset(pairs_of(small), callee == "bsplvd")
  expect_equal(pairs$calls[match(c("sslvrg", "stxwx", "sgram"), pairs$caller)], c(14500, 1000, 480))
  expect_true(any(grepl("^stats.so\\+0x", subset(report(small)$rows, calls > 0)$name)))
})

test_that("every report carries them", {
  expect_match(small$stderr, "Most called +calls +per call\n  bsplvb +16,940")
  expect_match(text_of("report", small, "--sort", "calls", "-n", "1"), "16,940 .* bsplvb")
  expect_match(text_of("callers", small), " 480/15980 +sgram .* 15980  bsplvd \\[")
  expect_match(text_of("graph", large, "--min-percent", "0", "--limit", "0"),
               "-> f[0-9]+ \\[label=\" [^\"]*\\\\n 41 calls\"")
  expect_match(text_of("diff", small, large$path), "16,940 +91,042 +bsplvb")
  changes <- jsonlite::fromJSON(text_of("diff", small, large$path, "--format", "json"))$rows
  expect_equal(unlist(changes[changes$name == "sinerp", c("calls_before", "calls_after")]),
               c(calls_before = 29, calls_after = 41))

  flat <- lines_of(text_of("report", small, "--format", "gprof"))
  expect_equal(flat[1], "Flat profile:")
  expect_match(flat[5], "^ time   seconds   seconds    calls +[mun]?s/call +[mun]?s/call  name$")
  expect_match(flat, "^[ 0-9.]{25}    14500 [ 0-9.]{17}  bvalue$", all = FALSE)

  exported <- write_file("callgrind.out", text_of("export", small, "--format", "callgrind"))
  tree <- output_of(c("callgrind_annotate", "--tree=caller", "--threshold=100", exported))
  expect_match(tree, "sslvrg \\(14,500x\\)")

  merged <- list(path = tempfile())
  output_of(c(mixprof_path, "merge", small$path, large$path, "-o", merged$path))
  expect_equal(calls_of(merged, "bsplvb"), 16940 + 91042)
})

test_that("counts agree with callgrind's, for two compilers and all their options", {
  is_arm <- R.version$arch == "aarch64"
  guards <- paste0(if (is_arm) "-mbranch-protection=" else "-fcf-protection=",
                   c("none", if (is_arm) "standard" else "full"))
  ways <- expand.grid(compiler = c("g++", "clang++"), level = c("-O0", "-O2", "-O3"),
                      guard = guards, stringsAsFactors = FALSE)
  commands <- lapply(seq_len(nrow(ways)), function(i) {
    build_counted(ways$compiler[i], c(ways$level[i], ways$guard[i]), sprintf("way%d.so", i))
  })
  builds <- lapply(commands, function(words) processx::process$new(words[1], words[-1], wd = cases))
  for (build in builds) expect_equal(build$wait()$get_exit_status(), 0)
  libraries <- vapply(commands, function(command) command[length(command) - 1], "")
  script <- write_file("all.R", sprintf(".Call(dyn.load('%s')$everything)", libraries))
  bare <- c(R_DEFAULT_PACKAGES = "NULL", R_ENABLE_JIT = "0", LD_BIND_NOW = "1")
  log <- tempfile()
  output_of(c("R", "--no-echo", "-d", "valgrind", "-f", script, paste(
    "--debugger-args=--tool=callgrind --demangle=no --compress-strings=no --separate-recs=1",
    paste0("--read-inline-info=no --callgrind-out-file=", log)
  )), env = bare)
  theirs <- callgrind_calls(log)
  run <- record(rbind("--count", basename(libraries)), script, env = bare)
  ours <- query(run, "SELECT path, address, sum(count) AS count FROM arc
    JOIN function ON function.id = arc.function JOIN library ON library.id = function.library
    GROUP BY 1, 2")
  left <- query(run, "SELECT path, address FROM uncounted JOIN function ON function.id = function
    JOIN library ON library.id = function.library WHERE reason != 'inlined'")

  for (library in libraries) {
    # Pieces of functions are no functions, and the C runtime's few have no unwind entry.
    wanted <- theirs[theirs$library == basename(library) &
                       !grepl("^0x|^_?(init|fini)$|[.](cold|part)|_clones|_dummy|_aux$",
                              theirs$symbol), ]
    wanted$address <- symbol_addresses(library)[wanted$symbol]
    is_left <- wanted$address %in% left$address[left$path == library]
    counted <- ours[ours$path == library, ]
    expect_setequal(counted$address, wanted$address[!is_left])
    expect_equal(stats::setNames(counted$count[match(wanted$address, counted$address)],
                                 wanted$symbol)[!is_left],
                 stats::setNames(wanted$count, wanted$symbol)[!is_left], label = basename(library))
    expect_gte(nrow(counted), 12)
    expect_lte(mean(is_left), 0.1)
  }
})

test_that("what cannot be counted says so, and is never zero", {
  run <- count_in(".Call('unpatchable'); .Call('everything')")
  rows <- report(run)
  expect_equal(fields_of(row_of(rows, "tiny"), "calls", "uncounted"), c(NA, "short"))
  expect_equal(row_of(rows, "loops")$uncounted, "jumped to")
  expect_false(any(rows$rows$calls == 0, na.rm = TRUE))
  text <- unwrap(text_of("report", run, "--limit", "0"))
  expect_match(text, "not counted tiny ")
  expect_match(text, "- tiny[^:]*: the code is too short to patch.")

  tail_call <- subset(pairs_of(run), callee == "jumped_to" & calls > 0)
  expect_equal(fields_of(tail_call, "caller", "calls", "arc"), c("ends_in_a_jump", 600, "tail"))
  text <- unwrap(text_of("callers", run, "--function", "^(jumped_to|fibonacci)$"))
  expect_match(text, "600/600 ends_in_a_jump \\(tail call\\)")
  expect_match(text, " 1\\+1972 fibonacci")
})

test_that("a function that is also inlined has a count that is marked as too low", {
  run <- record("--count", "sourceCpp", "-e", "Rcpp::cppFunction(includes = '
    static inline int both(int i) { return i * i % 7 + i / 3; }',
    'int calls_both(int n) { int (*volatile far)(int) = both; return far(n) + both(n); }')
    for (i in 1:3) calls_both(i)", env = c(R_MAKEVARS_USER = write_file("Makevars", paste0(
    "CXX", c("", 11, 14, 17), "FLAGS = -O1 -g -finline-functions"
  ))))
  expect_equal(fields_of(row_of(report(run), "both"), "calls", "uncounted"), c(3, "inlined"))
  expect_match(unwrap(text_of("report", run, "--limit", "0")), " 3\\+ both .*has inlined")
})

test_that("a pattern that matches nothing is reported, and a bad one is refused", {
  run <- record("--count", "nothing", "--count", "stats:^none$", "-e", "1")
  expect_match(unwrap(run$stderr), "Nothing was counted for 'nothing': .* These were: stats, ")
  expect_match(unwrap(run$stderr), "'stats:\\^none\\$': no function of stats matches")
  expect_refusal(mixprof("run", "--count", "stats:(", "-e", "1"), 125, "not a valid pattern")
  expect_refusal(mixprof("report", record("-e", "1")$path, "--sort", "calls"), 1, "--count")
})
