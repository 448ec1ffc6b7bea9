# The program whose memory is in this folder's recordings. It ends up asleep under interpreted and
# compiled closures, a promise, and a closure that a builtin has called.
inner <- function() {
  Sys.sleep(60)
}
forcing <- compiler::cmpfun(function(argument) {
  argument + 1
})
middle <- compiler::cmpfun(function(x) {
  forcing(inner())
})
outer_most <- function() {
  lapply(1, middle)
}
outer_most()
