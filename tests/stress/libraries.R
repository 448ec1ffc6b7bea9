# Two libraries take turns at one address.
source("../stress/setup.R")
cycle <- function(total, name) {
  dyn.load(built(name))
  on.exit(dyn.unload(built(name)))
  .Call(name, total)
}
print(Reduce(cycle, sample(c("first", "second"), scaled(1000), replace = TRUE), 0))
