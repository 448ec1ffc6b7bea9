# Libraries that are emptied or rewritten while they are loaded. R itself would crash on them only
# as it exits, so the script ends by a signal.
source("helpers.R")
spoilt <- vapply(1:3, function(i) load_c(burner(paste0("spoilt_", i), 0.05)), "")
other <- load_c(c("char padding[100000] = {1};", burner("other")))
for (i in 1:3) .Call(paste0("spoilt_", i))
spoil <- function() {
  file.create(spoilt[1:2])
  file.copy(other, spoilt[3], overwrite = TRUE)
}
go_on <- function() {
  library(splines)
  load_c(burner("later"))
  .Call("later")
}
leave <- function() {
  cat("finished\n")
  tools::pskill(Sys.getpid(), tools::SIGKILL)
}
if (!exists("only_defines")) {
  spoil()
  go_on()
  leave()
}
