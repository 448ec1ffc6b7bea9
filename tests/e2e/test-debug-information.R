# Debug information that is not simply in the binary.

program <- c(
  "static inline __attribute__((always_inline)) void inner(void) {",
  "  for (volatile int i = 0; i < 1e8;) i++; /* hot */", "}",
  "static __attribute__((noinline)) void hidden(void) { inner(); }", "int main(void) { hidden(); }"
)

# Builds a.out in a new folder, by lines of shell, and returns that.
build <- function(...) {
  folder <- dirname(write_file("p.c", program))
  output_of(c("sh", "-ec", paste(c(...), collapse = "\n")), folder)
  folder
}

run_in <- function(folder, ...) record("--", "./a.out", wd = folder, ...)
notes_of <- function(run) as.character(query(run, "SELECT text FROM note")$text)

expect_lines <- function(run) {
  hottest <- report(run, "--by", "line")$rows[1, ]
  testthat::expect_equal(list(hottest$name, hottest$file, hottest$line), list("inner", "p.c", 2))
  testthat::expect_equal(notes_of(run), character())
}

test_that("split DWARF has its inlined functions, and its loss is told", {
  for (compiler in c("gcc -gdwarf-5", "gcc -gdwarf-4", "clang")) {
    folder <- build(paste(compiler, "-g -O1 -gsplit-dwarf -c p.c"), "cc p.o")
    expect_lines(run_in(folder))
    unlink(file.path(folder, "p.dwo"))
    run <- run_in(folder)
    expect_equal(report(run, "--by", "line")$rows$line[1], 2)
    expect_match(notes_of(run), "a.out lacks its inlined functions.*gsplit-dwarf")
  }
})

test_that("compressed sections are read, or doctor and the profile say that they cannot be", {
  packed <- function(way) {
    run_in(build("cc -g -O1 p.c", paste0("objcopy --compress-debug-sections=", way, " a.out")))
  }
  expect_lines(packed("zlib"))
  if (grepl("zstd", mixprof("doctor", wd = new_folder())$stdout)) {
    expect_match(notes_of(packed("zstd")), "a.out has no lines: elfutils .*-gz=zlib")
  } else {
    expect_lines(packed("zstd"))
  }
})

test_that("a linked file is used only if it is the binary's own, with or without a build id", {
  for (id in c("sha1", "none")) {
    split <- c(sprintf("cc -g -O1 -Wl,--build-id=%s p.c", id),
               "objcopy --only-keep-debug a.out a.debug")
    link <- "objcopy --strip-all --add-gnu-debuglink=a.debug a.out"
    expect_lines(run_in(build(split, link, "mkdir .debug; mv a.debug .debug")))
    stale <- run_in(build(split, link, "cc -g -O2 -o a.debug p.c"))
    expect_false("inner" %in% report(stale)$rows$name)
  }
})

test_that("what dwz has moved to a shared file is found", {
  expect_lines(run_in(build(
    "cc -g -O1 -include stdio.h -fno-eliminate-unused-debug-types p.c",
    "cp a.out b.out; dwz -m shared.debug a.out b.out"
  )))
})

test_that("debuginfod is asked only if the user has set it up", {
  folder <- build("cc -g -O1 -Wl,--build-id=0x0123456789abcdef p.c",
                  "mkdir -p server/buildid/0123456789abcdef",
                  "objcopy --only-keep-debug a.out server/buildid/0123456789abcdef/debuginfo",
                  "strip a.out")
  server <- c(DEBUGINFOD_URLS = paste0("file://", folder, "/server"),
              DEBUGINFOD_CACHE_PATH = new_folder())
  expect_lines(run_in(folder, env = server))
  expect_false("hidden" %in% report(run_in(folder))$rows$name)
  expect_no_match(mixprof("doctor", env = server)$stdout, "debuginfod")
  silent <- start_server("silent")
  expect_lines(run_in(folder, env = c(silent$env[1], server)))
  for (cache in c("/usr/cache", "/nowhere/cache")) {
    run <- run_in(folder, env = c(DEBUGINFOD_CACHE_PATH = cache, server))
    expect_match(notes_of(run), "cache cannot be written")
  }
})

test_that("a debug file that has only symbols gives its names, and no complaint", {
  run <- run_in(build("cc -O1 p.c; objcopy --only-keep-debug a.out a.debug",
                      "objcopy --strip-all --add-gnu-debuglink=a.debug a.out"))
  expect_equal(report(run)$rows$name[1], "hidden")
  expect_equal(notes_of(run), character())
})

# R, and its stats package, have no debug information here.
job <- c("-e", "source('helpers.R'); spin(0.3); invisible(dist(matrix(runif(1e5), 1000)))")

test_that("a server that never answers is asked once, and the profile has the names that it can", {
  server <- start_server("silent")
  run <- record("-q", job, env = server$env)
  expect_match(run$stderr, "did not answer within 3 s")
  expect_seconds(time_in(stacks(run), "spin"), 0.3)
  expect_gt(time_in(stacks(run), "stats::dist > Cdist"), 0)
  expect_length(server$process$read_output_lines(), 1)
  doctor <- mixprof("doctor", env = server$env)
  expect_match(unwrap(doctor$stdout), "limited [^.]*debuginfod server [^.]*did not answer")
  server$process$kill()
  expect_match(record("-q", job, env = server$env)$stderr, "could not be reached")
})

test_that("a slow server has one budget for all libraries", {
  server <- start_server("trickling")
  run <- record("-q", job, env = c(server$env, DEBUGINFOD_MAXTIME = 1))
  expect_match(run$stderr, "time for fetching debug information ran out")
  expect_length(unique(server$process$read_output_lines()), 1)
})

test_that("Ctrl-C ends the wait for a server, which a terminal is told of", {
  server <- start_server("trickling")
  path <- file.path(new_folder(), "profile.mixprof")
  process <- processx::process$new(
    mixprof_path, c("run", "-q", "-o", path, job), wd = cases, pty = TRUE,
    env = user_environment(server$env, DEBUGINFOD_MAXTIME = 600, TERM = "xterm")
  )
  wait_until(function() grepl("Fetching debug information.*Ctrl-C", process$read_output()))
  process$interrupt()
  process$wait(60000)
  expect_equal(process$get_exit_status(), 0)
  expect_match(notes_of(list(path = path)), "was interrupted")
  expect_seconds(time_in(stacks(list(path = path)), "spin"), 0.3)
})
