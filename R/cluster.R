# Recording the workers of a cluster. Each runs a recorder of its own, on its own host, and sends
# its profile back as bytes.

# A function from this namespace would fail obscurely on a worker that lacks the package.
on_workers <- function(cluster, code) parallel::clusterCall(cluster, eval, code, baseenv())

start_workers <- function(cluster, settings, title) {
  if (!inherits(cluster, "cluster")) fail("`cluster` must be a cluster, as from makeCluster()")
  settings$output <- NULL
  problems <- on_workers(cluster, bquote(tryCatch({
    loadNamespace("mixprof", c(.libPaths(), .(dirname(system.file(package = "mixprof")))))$
      begin_recording(.(title), .(settings), c(0L, 0L))
    NULL
  }, error = conditionMessage)))
  failed <- which(lengths(problems) > 0)
  if (length(failed) > 0) {
    collect_profiles(cluster[-failed])
    fail("worker ", failed[1], " cannot be profiled: ", problems[[failed[1]]])
  }
}

collect_profiles <- function(cluster) {
  if (length(cluster) == 0) return(list())
  lapply(on_workers(cluster, quote(loadNamespace("mixprof")$finish_recording()$bytes)), new_profile)
}

# An interrupt leaves answers in the connections, and a worker may have died. Neither may hide the
# condition that is on its way, or lose this process's own profile.
stop_workers <- function(cluster, has_own, output) {
  tryCatch({
    profiles <- collect_profiles(cluster)
    if (has_own) the$last <- merge_profiles(c(list(the$last), profiles))
    if (has_own && !is.null(output)) writeBin(the$last$bytes, output)
  }, error = function(e) {
    warning("the workers' profiles could not be collected: ", conditionMessage(e), call. = FALSE)
  })
}
