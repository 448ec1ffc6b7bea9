cat(sum(1:10), "\n")
