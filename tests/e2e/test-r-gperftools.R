test_that("preloading profiles R through its scripts, and leaves two files", {
  script <- write_file("x.R", c(sprintf("source('%s/helpers.R')", cases),
                                "work <- function() spin(0.3)", "work()", "cat('done\\n')"))
  for (command in list(c("R", "--no-echo", "-f", script), c("Rscript", script))) {
    folder <- new_folder()
    run <- execute(command, folder, c(LD_PRELOAD = config("preload"), CPUPROFILE = "myprof.log"))
    expect_equal(run[c("status", "stdout")], list(status = 0, stdout = "done\n"))
    expect_match(run$stderr, paste0("^PROFILE: interrupts/evictions/bytes = \\d+/\\d+/\\d+\n",
                                    "Next: mixprof summary .*myprof.log.mixprof\n$"))
    expect_setequal(list.files(folder), c("myprof.log", "myprof.log.mixprof"))
    expect_seconds(time_in(stacks(in_folder(folder, "myprof.log.mixprof")), "work > spin"), 0.3)
    interrupts <- as.numeric(sub("^[^=]*= (\\d+).*", "\\1", run$stderr))
    expect_equal(report(in_folder(folder, "myprof.log"))$total, interrupts / 100)
  }
})
