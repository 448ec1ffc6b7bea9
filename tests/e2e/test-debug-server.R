# debuginfod: servers that work, and servers that do not.

test_that("debuginfod is asked only if the user has set it up", {
  folder <- build_program("cc -g -O1 -Wl,--build-id=0x0123456789abcdef p.c",
                          "mkdir -p server/buildid/0123456789abcdef",
                          "objcopy --only-keep-debug a.out part",
                          "mv part server/buildid/0123456789abcdef/debuginfo",
                          "strip a.out")
  server <- c(DEBUGINFOD_URLS = paste0("file://", folder, "/server"),
              DEBUGINFOD_CACHE_PATH = new_folder())
  expect_inlined_line(record_program(folder, env = server))
  expect_false("hidden" %in% report(record_program(folder))$rows$name)
  expect_no_match(mixprof("doctor", env = server)$stdout, "debuginfod")
  silent <- start_server("silent")
  expect_inlined_line(record_program(folder, env = c(silent$env[1], server)))
  for (cache in c("/usr/cache", "/nowhere/cache")) {
    run <- record_program(folder, env = c(DEBUGINFOD_CACHE_PATH = cache, server))
    expect_match(notes_of(run), "cache cannot be written")
  }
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
