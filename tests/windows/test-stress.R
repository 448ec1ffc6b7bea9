# Hard programs at the highest rate must print the same, and end the same.
programs <- list(
  gctorture = c("f <- function(n) lapply(seq_len(n), function(i) list(i, as.character(i)))",
                "gctorture(TRUE); x <- f(40); gctorture(FALSE); print(length(unlist(x)))"),
  conditions = c("count <- 0", "for (i in 1:20000) tryCatch(stop('x'), error = function(e) {",
                 "  count <<- count + 1 })", "print(count); stop('the last')"),
  recursion = c("f <- function(n) if (n == 0) 0 else 1 + f(n - 1)",
                "for (i in 1:200) x <- f(1500)", "print(x)",
                "g <- function() g()", "print(class(try(g(), silent = TRUE)))"),
  sockets = c("cluster <- parallel::makeCluster(2)",
              "for (i in 1:30) x <- parallel::clusterCall(cluster, sum, as.numeric(1:2e5))",
              "parallel::stopCluster(cluster); print(x)"),
  libraries = c("source('helpers.R')", "path <- load_c(burner('burn', 0.001))",
                "for (i in 1:150) { dyn.unload(path); dyn.load(path); .Call('burn') }",
                "dyn.unload(path); print(file.remove(path))"),
  exceptions = c("source('helpers.R')",
                 "dyn.load(compile(file.path(Sys.getenv('MIXPROF_TEST_PROJECT'),",
                 "  'tests/windows/hazards.cpp')))", "print(.Call('throw_in_threads'))")
)

for (name in names(programs)) {
  test_that(paste("it does the same under mixprof:", name), {
    script <- write_file("stress.R", programs[[name]])
    plain <- execute(c("Rscript", script))
    expect_match(plain$stdout, "[1]", fixed = TRUE)
    run <- record("-q", script, status = as.numeric(plain$status))
    expect_equal(run$stdout, plain$stdout)
    expect_equal(run$stderr, plain$stderr)
    expect_complete(run)
  })
}
