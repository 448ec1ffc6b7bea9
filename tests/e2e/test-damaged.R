# Every value in a profile is untrusted. tests/fuzz/profile.c tries far more of them.

profile <- normalizePath("../released/format-1.mixprof")

expect_damage <- function(sql, cause, command = "summary") {
  expect_refusal(mixprof(command, changed_profile(profile, sql)), 1, paste("is damaged:", cause))
}

numbers_to <- function(count) {
  sprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)", count)
}

# Puts a stack of that many more frames under a sample.
deepen <- function(count) {
  paste(numbers_to(count), "INSERT INTO stack SELECT NULL, (SELECT max(id) FROM stack) + i - 1,
    (SELECT max(frame.id) FROM frame JOIN function ON function.id = function WHERE name = 'fit')
    FROM n; UPDATE sample SET stack = (SELECT max(id) FROM stack), clock = 0 WHERE id = 100")
}

# Gives the sources from `first` on this text.
attach_text <- function(bytes, first = 1) {
  path <- file.path(new_folder(), "packed")
  writeBin(memCompress(bytes, "gzip"), path)
  sprintf("INSERT OR REPLACE INTO source_text SELECT id, %d, readfile('%s') FROM source
    WHERE id >= %d", length(bytes), path, first)
}

test_that("a wrong value is named", {
  expect_damage("UPDATE source SET path = NULL", "source 1 has no path", "annotate")
  expect_damage("UPDATE region SET name = NULL", "region 1 has no name")
  expect_damage("UPDATE library SET path = NULL", "library 1 has no path")
  expect_damage("UPDATE expression SET text = NULL", "expression 1 has no text")
  expect_damage("UPDATE source SET path = x'00ff'", "source 1 has a wrong path")
  expect_damage("UPDATE source SET path = 'a' || char(0) || 'b'", "source 1 has a wrong path")
  expect_damage("UPDATE frame SET line = -1 WHERE id = 7", "frame 7 has a wrong line")
  expect_damage("UPDATE frame SET line = 1 << 32", "frame 1 has a wrong line")
  expect_damage("UPDATE thread SET is_main = 2", "thread 1 has a wrong is_main")
  for (value in c("NULL", "'many'", "1.5")) {
    expect_damage(paste("UPDATE sample SET weight_ns =", value), "sample 1 has a wrong weight_ns")
  }
  expect_damage("UPDATE frame SET function = NULL", "frame \\d+ is a call, but has no function")
  expect_damage("UPDATE frame SET function = 1", "frame \\d+ is no call, but has a function")
  expect_damage("UPDATE frame SET distance = 4e9", "frame 1 has a distance")
  expect_damage("UPDATE function SET kind = 'runtime'", "function 1 has a wrong kind")
  expect_damage("UPDATE arc SET kind = 'tail', jumper = NULL", "arc 1 is a tail call")
})

test_that("so is an amount or a depth that no run has", {
  expect_damage("UPDATE sample SET weight_ns = -1", "sample 1 has an impossible weight_ns of -1")
  expect_damage("UPDATE sample SET time_ns = 9e18", "sample 1 has an impossible time_ns")
  expect_damage("UPDATE allocation SET bytes = 1e18", "allocation 1 has an impossible bytes")
  expect_damage("UPDATE run SET elapsed_ns = -5", "run 1 has an impossible elapsed_ns")
  expect_damage("UPDATE arc SET count = 1 << 62", "arc 1 has an impossible count")
  expect_damage("UPDATE sample SET weight_ns = 1 << 58", "sample 17 brings the sum of weight_ns")
  expect_damage(deepen(2^20), "stack \\d+ is nested over 1,048,576 deep")
  expect_damage(paste(numbers_to(2000), "INSERT INTO region SELECT NULL, i, 'r' || i FROM n"),
                "region 1025 is nested over 1,024 deep")
})

test_that("tables that are not the plain ones are refused before anything in them runs", {
  expect_damage("DROP TABLE allocation", "it has no table allocation", "tree")
  expect_damage("DROP TABLE source_text", "it has no table source_text")
  expect_damage("ALTER TABLE frame RENAME line TO other", "table frame has no column line")
  expect_damage("ALTER TABLE note RENAME TO old; CREATE VIEW note AS WITH RECURSIVE n AS
    (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT old.* FROM n, old", "note is a view")
  expect_damage("DROP TABLE note; CREATE VIRTUAL TABLE note USING fts4(id, run, text)",
                "note is a view or a virtual table")
  # An SQLite before 3.31 knows no computed columns.
  expect_damage("ALTER TABLE source RENAME path TO old; ALTER TABLE source ADD path AS (old)",
                "(source.path is computed|malformed database schema)")
  expect_damage("ALTER TABLE source RENAME TO old; CREATE TABLE source AS SELECT * FROM old",
                "the key of table source is not its id")
})

test_that("what people add for their own queries does no harm", {
  added <- changed_profile(profile, "CREATE INDEX mine ON sample (stack DESC); CREATE TABLE t (x);
    CREATE VIEW busy AS SELECT * FROM sample; ALTER TABLE frame ADD remark TEXT DEFAULT 'x';
    CREATE TRIGGER tidy AFTER UPDATE ON run BEGIN DELETE FROM sample; END; ANALYZE")
  expect_equal(report(list(path = added)), report(list(path = profile)))
})

test_that("saved text and code must unpack to a possible size", {
  expect_damage("UPDATE source_text SET size = 1 << 40", "source_text 1 has a size that is not")
  expect_damage("UPDATE function_code SET size = 2e6", "function_code \\d+ has a size that is not")
  expect_damage("UPDATE source_text SET size = size - 1", "source_text 1 does not unpack")
  expect_damage("UPDATE source_text SET zlib = NULL", "source_text 1 does not unpack")
  expect_damage("UPDATE source_text SET id = 9 WHERE id = 2", "source_text 9 belongs to no source")
  expect_damage(paste(numbers_to(99), "INSERT INTO source SELECT NULL, 'a.R', 1, 0 FROM n;",
                      attach_text(raw(2^26))), "table source_text unpacks to over 50 times")
  blank <- changed_profile(profile, attach_text(rep(as.raw(10), 2^26)))
  listing <- execute(c("prlimit", "--as=1000000000", mixprof_path, "annotate", blank))
  expect_match(unwrap(listing$stdout), "not shown: .* over 2 million lines")
})

test_that("a journal that mixprof did not write is not played back", {
  path <- changed_profile(profile, "SELECT 1")
  journal <- paste0(path, "-journal")
  other <- write_file("other.txt", "kept")
  mark <- as.raw(c(0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7))
  name <- charToRaw(other)
  sizes <- writeBin(c(length(name), sum(as.integer(name))), raw(), endian = "big")
  writeBin(c(mark, raw(1024), name, sizes, mark), journal)
  expect_refusal(mixprof("summary", path), 1, "mixprof did not write .*-journal")
  expect_true(file.exists(other))
  unlink(journal)
  output_of(c("mkfifo", journal))
  expect_refusal(mixprof("summary", path), 1, "mixprof did not write .*-journal")
})

test_that("line 0, which compilers and Rprof files have, is no line", {
  run <- list(path = changed_profile(profile, "UPDATE frame SET line = 0, expression = 1
    WHERE source = 2"))
  expect_equal(report(run)$total, report(list(path = profile))$total)
  expect_false(0 %in% report(run, "--by", "line")$rows$line)
  expect_match(output_of(c(mixprof_path, "annotate", run$path)), "step \\(C, job.c\\)")
  expect_refusal(mixprof("annotate", run$path, "--source", "job.c"), 1, "no file job.c was sampled")
})

test_that("extremes that are possible are read, and make no more output than is of use", {
  years <- changed_profile(profile, "UPDATE sample SET weight_ns = 1e17 WHERE id IN
    (SELECT max(id) FROM sample WHERE clock = 3 AND thread = 2)")
  lines <- lines_of(output_of(c("prlimit", "--cpu=60", mixprof_path, "export", years, "--metric",
                                "wall", "--format", "rprof")))
  expect_lt(length(lines), 2e5)
  expect_equal(length(lines) * as.numeric(sub(".*=", "", lines[1])), 1e14, tolerance = 1e-3)

  deep <- changed_profile(profile, deepen(500000))
  for (command in c("summary", "report", "tree", "callers", "annotate", "graph")) {
    expect_match(output_of(c("prlimit", "--cpu=60", mixprof_path, command, deep)), "step")
  }
  expect_holds(make_page("view", deep), "step")
})
