package <- normalizePath("../../package")
quick <- c(MAKEFLAGS = "-j2", R_MAKEVARS_USER = write_file("Makevars", "CFLAGS = -O0"))

# A checkout, which is deleted once it has been installed from.
with_checkout <- function(install) {
  checkout <- new_folder()
  on.exit(unlink(checkout, recursive = TRUE))
  untar(file.path(package, "checkout.tar"), exdir = checkout)
  install(checkout)
}

expect_lines <- function(command) {
  run <- execute(c(command, "run", "-o", tempfile(), "neighbours.R", "3000"), wd = workloads)
  testthat::expect_match(run$stderr, "neighbours.cpp:8 +for \\(int d")
}

test_that("remotes::install_git installs it", {
  library <- new_folder()
  with_checkout(function(checkout) {
    output_of(c("sh", "-c", "git init -q && git add -A &&
                 git -c user.name=test -c user.email=test@example.org commit -qm all"), checkout)
    install <- sprintf("remotes::install_git('file://%s', git = 'external', dependencies = FALSE)",
                       checkout)
    output_of(c("Rscript", "-e", install), env = c(R_LIBS = library, quick))
  })
  expect_lines(file.path(library, "mixprof", "bin", "mixprof"))
})

test_that("make install installs it", {
  prefix <- file.path(new_folder(), "a prefix")
  with_checkout(function(checkout) {
    output_of(c("make", "-j2", "install", "CFLAGS=-O0", paste0("PREFIX=", prefix)), checkout)
  })
  expect_lines(file.path(prefix, "bin", "mixprof"))
  expect_true(file.exists(file.path(prefix, "share/man/man1/mixprof.1")))
})
