# Debug information that is not simply in the binary.

test_that("split DWARF has its inlined functions, and its loss is told", {
  for (compiler in c("gcc -gdwarf-5", "gcc -gdwarf-4", "clang")) {
    folder <- build_program(paste(compiler, "-g -O1 -gsplit-dwarf -c p.c"), "cc p.o")
    expect_inlined_line(record_program(folder))
    unlink(file.path(folder, "p.dwo"))
    run <- record_program(folder)
    expect_equal(report(run, "--by", "line")$rows$line[1], 2)
    expect_match(notes_of(run), "a.out lacks its inlined functions.*gsplit-dwarf")
  }
})

test_that("compressed sections are read, or doctor and the profile say that they cannot be", {
  packed <- function(way) {
    compress <- paste0("objcopy --compress-debug-sections=", way, " a.out")
    record_program(build_program("cc -g -O1 p.c", compress))
  }
  expect_inlined_line(packed("zlib"))
  if (grepl("zstd", mixprof("doctor", wd = new_folder())$stdout)) {
    expect_match(notes_of(packed("zstd")), "a.out has no lines: elfutils .*-gz=zlib")
  } else {
    expect_inlined_line(packed("zstd"))
  }
})

test_that("a linked file is used only if it is the binary's own, with or without a build id", {
  for (id in c("sha1", "none")) {
    split <- c(sprintf("cc -g -O1 -Wl,--build-id=%s p.c", id),
               "objcopy --only-keep-debug a.out a.debug")
    link <- "objcopy --strip-all --add-gnu-debuglink=a.debug a.out"
    folder <- build_program(split, link, "mkdir .debug; mv a.debug .debug")
    expect_inlined_line(record_program(folder))
    stale <- record_program(build_program(split, link, "cc -g -O2 -o a.debug p.c"))
    expect_false("inner" %in% report(stale)$rows$name)
  }
})

test_that("what dwz has moved to a shared file is found", {
  expect_inlined_line(record_program(build_program(
    "cc -g -O1 -include stdio.h -fno-eliminate-unused-debug-types p.c",
    "cp a.out b.out; dwz -m shared.debug a.out b.out"
  )))
})

test_that("a debug file that has only symbols gives its names, and no complaint", {
  run <- record_program(build_program("cc -O1 p.c; objcopy --only-keep-debug a.out a.debug",
                                      "objcopy --strip-all --add-gnu-debuglink=a.debug a.out"))
  expect_equal(report(run)$rows$name[1], "hidden")
  expect_equal(notes_of(run), character())
})
