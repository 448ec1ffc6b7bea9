library(testthat)
library(mixprof)

test_check("mixprof")
