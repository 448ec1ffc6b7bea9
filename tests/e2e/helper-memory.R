# What the work of cases/allocators.R must give, in the exact mode.
expect_allocators <- function(run) {
  ways <- c(paste0("by_", c("malloc", "calloc", "realloc", "reallocarray", "posix_memalign",
                            "aligned_alloc", "memalign", "valloc", "strdup", "new", "new_array",
                            "new_nothrow")), "in_thread", "in_fork")
  totals <- function(metric, names) {
    rows <- report(run, "--metric", metric)$rows
    setNames(rows$total[match(names, rows$name)], names)
  }
  expect <- function(metric, values) testthat::expect_equal(totals(metric, names(values)), values)
  expect("allocs", setNames(rep(1000, length(ways)), ways))
  expect("alloc", c(setNames(rep(1e6, length(ways)), ways), by_mmap = 41943040, spike = 302000001))
  expect("leaked", c(by_malloc = NA, by_new = NA, by_mmap = 20971520, spike = 2e6, in_fork = 1e6))
  expect("peak", c(by_malloc = NA, by_mmap = 20971520, spike = 300000001))
  type_in <- function(name, type, metric) {
    row_of(report(run, "--by", "type", "--focus", name, "--metric", metric), type)$total
  }
  testthat::expect_equal(type_in("^large_doubles$", "double", "alloc"), 10 * (8e5 + 48))
  # The loop itself makes a few.
  testthat::expect_true(type_in("^small_integers$", "integer", "allocs") %in% 10000:10005)
}
