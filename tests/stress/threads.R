# Many short threads.
source("../stress/setup.R")
print(c(work(), .Call("short_threads", scaled(2000))))
