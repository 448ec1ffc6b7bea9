# Usage: restless.R ROUTINE FILE. Right: it prints 0.
source("helpers.R")
args <- commandArgs(trailingOnly = TRUE)
dyn.load(compile("restless.c"))
cat("ready\n")
writeLines(format(.Call(args[1], args[2])))
