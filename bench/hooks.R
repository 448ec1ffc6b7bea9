# The parts of the benchmark for what is recorded only on request.

under_mixprof <- function(...) {
  function(script) c(mixprof, "run", "-q", ..., "-o", in_scratch("mixprof.out"), script)
}

measure_memory <- function() {
  log <- sprintf("utils::Rprofmem('%s')", in_scratch("Rprofmem.out"))
  ways <- list(
    none = tools$none,
    sampled = under_mixprof("--memory"),
    exact = under_mixprof("--memory=exact"),
    heaptrack = function(script) bare_r(c("heaptrack", "-o", in_scratch("heaptrack.out")), script),
    Rprofmem = function(script) {
      c("env", paste0("R_PROFILE_USER=", script_of("start-rprofmem.R", log)), "Rscript", script)
    }
  )
  seconds <- interleave(9, function(way) {
    with(timed(ways[[way]](workload("amelia"))), end - start)
  }, names(ways))
  ratios <- apply(seconds / seconds[, "none"], 2, spread, "%.2f")
  rbind(row("Run time of amelia.R with sampled memory, ratio", "1.05",
            c(mixprof = ratios[["sampled"]])),
        row("The same with every allocation", "heaptrack's", c(mixprof = ratios[["exact"]], ratios)))
}
