# The other tests install the package with the host's R. Here the guest's does.

test_that("R on AArch64 configures, builds and loads the package, and reads a profile", {
  tarball <- Sys.glob(file.path(normalizePath("../../package"), "mixprof_*.tar.gz"))
  env <- c(R_LIBS = new_folder())
  output_of(c("/usr/bin/R", "CMD", "INSTALL", "--no-docs", tarball), env = env)
  script <- write_file("session.R", c(
    "source('helpers.R')", "work <- function() spin(0.3)", "print(mixprof::mixprof(work()))"
  ))
  expect_match(unwrap(output_of(c("Rscript", script), env = env)), "work > spin")
})
