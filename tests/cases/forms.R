# R's syntactic forms. Each marked line has 90 ms of CPU time, and no other has any to speak of.
source("helpers.R", keep.source = FALSE)
for (i in 1:3) {
  if (i > 0) {
    spin(0.03) # hot
  }
  spin(0.03) # hot
}
for (i in 1:3) for (j in 1) {
  spin(0.03) # hot
}
while (i > 0) {
  i <- i - 1
  spin(0.03) # hot
}
invisible(system.time(gcFirst = FALSE, for (i in 1:3) {
  spin(0.03) # hot
}))
branches <- function(kind) {
  switch(kind, first = {
    spin(0.03) # hot
  })
  tryCatch({
    spin(0.03) # hot
    stop("planned")
  }, error = function(e) {
    spin(0.03) # hot
  }, finally = {
    spin(0.03) # hot
  })
}
scopes <- function() {
  on.exit({
    spin(0.03) # hot
  })
  local({
    spin(0.03) # hot
  })
  with(list(a = 1), {
    spin(0.03) # hot
  })
}
forces <- function(argument) {
  argument
}
promises <- function() {
  forces({
    spin(0.03) # hot
  })
  model.frame(~ I({
    spin(0.03) # hot
    1
  }))
}
invisible(methods::setGeneric("fit", function(x, ...) standardGeneric("fit")))
invisible(methods::setMethod("fit", "numeric", function(x, extra = 1, ...) {
  spin(0.03) # hot
}))
account <- methods::setRefClass("Account", methods = list(step = function() {
  spin(0.03) # hot
}))$new()
worker <- R6::R6Class(public = list(step = function() {
  spin(0.03) # hot
}))$new()
built <- function(code) as.function(list(call("identity", substitute(code))), globalenv())
quoted <- built({
  spin(0.09) # hot
})
quoted()
plain <- as.function(list(quote({
  spin(0.03) # hot
})))
for (round in 1:3) {
  branches("first")
  scopes()
  promises()
  fit(1)
  account$step()
  worker$step()
  plain()
  eval(quote({
    spin(0.03) # hot
  }))
}
for (round in 1:3) {
  eval(parse(text = "spin(0.03)", keep.source = FALSE)) # hot
}
