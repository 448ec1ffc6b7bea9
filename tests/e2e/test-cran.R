# CRAN's check, with CRAN's warnings and no network.

test_that("R CMD check --as-cran has no error, no warning and no note but the known ones", {
  folder <- new_folder()
  dir.create(file.path(folder, "src/contrib"), recursive = TRUE)
  write_file("src/contrib/PACKAGES", character(), folder)
  repository <- sprintf("options(repos = c(CRAN = 'file://%s'))", folder)
  env <- c(R_PROFILE_USER = write_file("Rprofile", repository), MAKEFLAGS = "-j2",
           R_MAKEVARS_USER = write_file("Makevars", "CFLAGS = -g -O2 -Wall -pedantic"),
           "_R_CHECK_CRAN_INCOMING_REMOTE_" = "false", "_R_CHECK_SYSTEM_CLOCK_" = "false")
  tarball <- Sys.glob(file.path(normalizePath("../../package"), "mixprof_*.tar.gz"))
  check <- execute(c("R", "CMD", "check", "--as-cran", "--no-manual", tarball), folder, env)
  expect_match(check$stdout, "checking tests [.]+[^*]*OK")
  expect_match(check$stdout, "\nStatus: (OK|\\d NOTEs?)\n")
  notes <- grep("^[*] .* NOTE$", lines_of(check$stdout), value = TRUE)
  expect_equal(grep("installed package size", notes, invert = TRUE, value = TRUE), character(),
               info = check$stdout)
  installing <- readLines(file.path(folder, "mixprof.Rcheck", "00install.out"))
  expect_match(installing, "-Wall -pedantic", all = FALSE)
  expect_equal(grep("warning:", installing, value = TRUE), character())
})
