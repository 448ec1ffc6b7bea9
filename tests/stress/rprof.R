# R's own profiler, at the same time.
source("../stress/setup.R")
file <- tempfile()
Rprof(file, interval = 0.01, line.profiling = TRUE, memory.profiling = TRUE)
for (i in seq_len(scaled(50))) print(work())
Rprof(NULL)
print('"work"' %in% rownames(summaryRprof(file)$by.total))
