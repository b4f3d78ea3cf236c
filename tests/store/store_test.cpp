#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/fd.h"
#include "base/text.h"
#include "recordings/builder.h"
#include "store/database.h"
#include "store/file_checks.h"
#include "store/recording.h"
#include "store/writer.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// "a b|c d" for two rows of two columns.
template <class Source>
std::string answer(const Source& source, const std::string& sql) {
  const Result result = source.query(sql);
  std::string text;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    for (std::size_t column = 0; column < result.columns(); ++column) {
      text += (column != 0 ? " " : row != 0 ? "|" : "") + to_text(result.value(row, column));
    }
  }
  return text;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(error.what()) + " / " + error.remedy();
  }
  return "no failure";
}

struct stat status_of(const std::string& path) {
  struct stat status {};
  EXPECT_EQ(lstat(path.c_str(), &status), 0) << path;
  return status;
}

// Samples that do not compress.
Batch noise(int round, int samples) {
  Batch batch;
  std::uint64_t state = round + 1;
  for (int i = 0; i < samples; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    batch.samples.push_back({.ts = static_cast<Nanos>(state >> 1), .weight = 1});
  }
  return batch;
}

class Store : public testing::Test {
 protected:
  std::string write_marked(const std::string& mark) const {
    return RecordingBuilder().meta("mark", mark).sample(7, 0, 10, "main").write(path);
  }
  std::string listing() const { return run({"ls", "-A", folder.path()}).out; }
  std::string read_failure() const {
    return failure_of([&] { Recording{path}; });
  }
  static std::string write_failure(const std::string& output) {
    return failure_of([&] { Writer{output}; });
  }
  // As the user of plain duckdb would.
  std::string with_duckdb(const std::string& sql) const {
    return answer(Database(), "ATTACH '" + path + "' AS file; USE file; " + sql);
  }
  // Returns the wait status.
  static int in_child(const std::function<int()>& work) {
    const pid_t child = fork();
    if (child == 0) _exit(work());
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  ScratchDir folder;
  std::string path = folder / "r.dwell";
};

TEST_F(Store, WaitsHaveTheirCountStackLockAndWaker) {
  const Recording recording(RecordingBuilder()
                                .wait(7, 100, 50, "main;lock",
                                      {.weight = 1000,
                                       .runqueue_ns = 5,
                                       .syscall = "futex",
                                       .lock = 0xffff'0000'0000'0010,
                                       .waker_tid = 9,
                                       .waker_stack = "main;unlock"})
                                .wait(7, 200, 30, "[truncated];read",
                                      {.state = State::iowait, .runqueue_ns = {}, .ended = false})
                                .write(path));
  EXPECT_EQ(
      answer(recording,
             "SELECT ts, dur, weight, count, tid, state, runqueue_ns, syscall, hex(address),"
             "  s.frames, s.complete, waker_kind, waker_tid, k.frames, ended "
             "FROM waits JOIN stacks s USING (stack_id) LEFT JOIN locks USING (lock_id) "
             "LEFT JOIN stacks k ON k.stack_id = waker_stack_id ORDER BY ts"),
      "100 50 1000 20.0 7 sleeping 5 futex FFFF000000000010 [main, lock] true thread 9 "
      "[main, unlock] true|"
      "200 30 30 1.0 7 iowait NULL NULL NULL ['[truncated]', read] false NULL NULL NULL false");
}

TEST_F(Store, SamplesDivideAWaitAmongItsStates) {
  const Recording recording(
      RecordingBuilder()
          .sample(7, 0, 100, "a")
          .wait(7, 100, 100, "a", {.weight = 1000, .runqueue_ns = 30, .throttled_ns = 10})
          .wait(7, 200, 40, "a", {.state = State::runnable, .runqueue_ns = 40})
          .wait(7, 300, 50, "a", {.runqueue_ns = {}})
          .wait(7, 400, 0, "a", {.weight = 5})
          .write(path));
  EXPECT_EQ(answer(recording, "SELECT ts, dur, state, weight, wait_dur FROM samples ORDER BY ts"),
            "0 100 running 100 NULL|100 70 sleeping 700 100|170 10 throttled 100 100|"
            "180 20 runnable 200 100|200 40 runnable 40 40|300 50 sleeping 50 50|"
            "400 0 sleeping 5 0");
}

TEST_F(Store, ThePartsOfEveryWaitAddUpExactly) {
  RecordingBuilder builder;
  for (int i = 1; i <= 3000; ++i) {
    const Nanos dur = i % 2 == 0 ? i : i * 999'999'937L;
    builder.wait(i, 0, dur, "a",
                 {.weight = std::max<Nanos>(dur, 1'003'009),
                  .runqueue_ns = dur / (1 + i % 7),
                  .throttled_ns = dur / (7 + i % 5)});
  }
  EXPECT_EQ(answer(Recording(builder.write(path)),
                   "SELECT count(*) FROM waits JOIN (SELECT tid, sum(weight) AS weight, "
                   "sum(dur) AS dur FROM samples GROUP BY tid) USING (tid, weight, dur)"),
            "3000");
}

TEST_F(Store, LaterBatchesReplaceTotalsAndAppendTheRest) {
  RecordingBuilder builder;
  builder.meta("k", "old").sample(7, 5, 10, "a", State::unknown).sample(8, 0, 1, "a");
  Writer writer(path);
  writer.write(builder.loss("ring full", 1, "wait").batch());
  ThreadRow thread{ThreadId{0}, Pid{7}, Tid{7}, "renamed", 5};
  thread.times[State::running] = 30;
  writer.write({.meta = {{"k", "newer"}, {"k", "newest"}, {"format_version", "9"}},
                .threads = {thread},
                .losses = {{"ring full", 4, "wait"}},
                .samples = {{.ts = 20, .weight = 20}}});
  writer.finish();
  const Recording recording(path);
  EXPECT_EQ(answer(recording, "SELECT value FROM meta WHERE key = 'k'"), "newest");
  EXPECT_EQ(recording.meta("finished"), "true");
  EXPECT_EQ(recording.meta("absent"), std::nullopt);
  EXPECT_EQ(answer(recording, "FROM threads ORDER BY tid"), "0 7 7 renamed 5 35|1 8 8 t8 0 1");
  EXPECT_EQ(answer(recording, "FROM thread_time ORDER BY tid"), "0 7 running 30|1 8 running 1");
  EXPECT_EQ(answer(recording, "FROM losses"), "ring full 4 wait");
  EXPECT_EQ(answer(recording, "SELECT count(*) FROM samples"), "3");
}

TEST_F(Store, ReplacedRowsDoNotGrowTheFile) {
  Batch batch;
  for (std::uint32_t i = 0; i < 2000; ++i) batch.threads.push_back({.id = ThreadId{i}});
  Writer writer(path);
  off_t early = 0;
  for (int round = 0; round < 30; ++round) {
    const Batch random = noise(round, 2000);
    for (ThreadRow& row : batch.threads) {
      row.times[State::running] = random.samples[raw(row.id)].ts;
    }
    writer.write(batch);
    if (round < 6) early = std::max(early, status_of(path).st_size);
  }
  EXPECT_LE(status_of(path).st_size, early);
}

TEST_F(Store, ASmallFileOfManyCommitsIsCompactedWithAllThatItHolds) {
  Writer writer(path);
  for (int round = 0; round < 10; ++round) writer.write(noise(round, 100));
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  const off_t before = status_of(path).st_size;
  writer.finish(noise(10, 100));
  EXPECT_LT(status_of(path).st_size, before / 2);
  EXPECT_EQ(status_of(path).st_mode & ACCESSPERMS, 0640U);
  EXPECT_EQ(listing(), "r.dwell\n");
  EXPECT_EQ(answer(Recording(path), "SELECT count(*) FROM sample_rows"), "1100");
  EXPECT_EQ(Recording(path).meta("finished"), "true");
  const Database plain;
  plain.query("ATTACH '" + path + "' AS copy (READ_ONLY); USE copy");
  EXPECT_EQ(answer(plain, "SELECT count(*) FROM waits"), "0");
}

TEST_F(Store, CompactionLeavesAloneWhatHasTakenTheFilesName) {
  Writer writer(path);
  for (int round = 0; round < 10; ++round) writer.write(noise(round, 100));
  ASSERT_EQ(rename(path.c_str(), (folder / "moved").c_str()), 0);
  folder.write("r.dwell", "notes");
  writer.finish();
  EXPECT_EQ(read_file(path), "notes");
  EXPECT_EQ(Recording(folder / "moved").meta("finished"), "true");
  EXPECT_EQ(listing(), "moved\nr.dwell\n");
}

TEST_F(Store, TakesASmallBatchAfterManyLongNames) {
  Batch batch;
  for (std::uint32_t i = 0; i < 2000; ++i) {
    batch.stacks.push_back({StackId{i}, {5, std::string(6000, 'f') + std::to_string(i)}});
  }
  Writer writer(path);
  writer.write(batch);
  writer.write({.stacks = {{StackId{2000}, {"main"}}}});
  writer.finish();
  EXPECT_EQ(answer(Recording(path), "SELECT sum(len(frames)) FROM stacks"), "10001");
}

TEST_F(Store, AnyBytesServeAsTextAndAsAFileName) {
  for (const char* name : {"it's ?*.csv", ":memory:", "md:x", "caf\xe9"}) {
    const Recording recording(
        RecordingBuilder().thread(7, "cut\xe2\x82").sample(7, 0, 1, "é'\xff").write(folder / name));
    EXPECT_EQ(answer(recording, "SELECT name, frames[1] FROM threads, stacks"),
              "cut\\xe2\\x82 é'\\xff");
  }
}

TEST_F(Store, PlainDuckdbReadsTheStoredViews) {
  RecordingBuilder().wait(7, 0, 10, "a", {.runqueue_ns = 4}).write(path);
  EXPECT_EQ(with_duckdb("SELECT s.state, s.weight, count FROM samples s, waits ORDER BY s.ts"),
            "sleeping 6 1.0|runnable 4 1.0");
}

// --- The output file.

TEST_F(Store, KeepsTheOlderRecordingWithItsLog) {
  write_marked("first");
  write_marked("second");
  folder.write("r.dwell.wal", "of the second");
  write_marked("third");
  EXPECT_EQ(listing(), "r.dwell\nr.dwell.old\nr.dwell.old.wal\n");
  EXPECT_EQ(Recording(path).meta("mark"), "third");
  EXPECT_EQ(Recording(path + ".old").meta("mark"), "second");
  EXPECT_EQ(status_of(path).st_mode & 07777, 0600U);
  write_marked("fourth");
  EXPECT_EQ(listing(), "r.dwell\nr.dwell.old\n");
}

TEST_F(Store, AFailedStartTouchesNothing) {
  write_marked("kept");
  { const Writer unused(path); }
  EXPECT_EQ(listing(), "r.dwell\n");
  EXPECT_EQ(Recording(path).meta("mark"), "kept");
}

TEST_F(Store, NeverLosesAFileThatIsNoRecording) {
  folder.write("r.dwell", "my notes");
  write_marked("first");
  EXPECT_THAT(write_failure(path), HasSubstr("r.dwell.old, which is not a recording"));
  EXPECT_EQ(read_file(path + ".old"), "my notes");
}

TEST_F(Store, RefusesOutputsThatCannotHoldARecording) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  ASSERT_EQ(symlink(folder.write("target", "mine").c_str(), (folder / "link").c_str()), 0);
  EXPECT_THAT(write_failure(folder.path()), HasSubstr("it is a folder"));
  EXPECT_THAT(write_failure(folder / ""), HasSubstr("it is a folder"));
  EXPECT_THAT(write_failure(folder / "pipe"), HasSubstr("must be a regular file"));
  EXPECT_THAT(write_failure(folder / "link"), HasSubstr("symbolic link"));
  EXPECT_THAT(write_failure(folder / "absent/r.dwell"), HasSubstr("mkdir -p"));
  EXPECT_THAT(write_failure(""), HasSubstr("empty"));
  EXPECT_EQ(listing(), "link\npipe\ntarget\n");
  EXPECT_EQ(read_file(folder / "target"), "mine");
}

TEST_F(Store, RefusesAFolderThatTheUserMayNotWrite) {
  ASSERT_EQ(mkdir((folder / "closed").c_str(), 0555), 0);
  EXPECT_EQ(in_child([&] {
              if (geteuid() == 0 && setuid(65534) != 0) return 2;
              const std::string failure = write_failure(folder / "closed/r.dwell");
              return failure.find("permission denied") == std::string::npos ? 1 : 0;
            }),
            0);
}

TEST_F(Store, BelongsToTheUserWhoCalledSudo) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  setenv("SUDO_UID", "1234", 1);
  setenv("SUDO_GID", "567", 1);
  Writer writer(path);
  writer.write({});
  unsetenv("SUDO_UID");
  unsetenv("SUDO_GID");
  EXPECT_EQ(status_of(path).st_uid, 1234U);
  EXPECT_EQ(status_of(path).st_gid, 567U);
}

TEST_F(Store, IsLockedWhileRecordedAndOpensAfterAKill) {
  const pid_t recorder = fork();
  if (recorder == 0) {
    Writer writer(path);
    for (int round = 0;; ++round) writer.write(noise(round, 100));
  }
  EXPECT_TRUE(eventually([&] { return access(path.c_str(), F_OK) == 0; }));
  const std::string expected = "process " + std::to_string(recorder) + " is still recording";
  EXPECT_THAT(read_failure(), HasSubstr(expected));
  EXPECT_THAT(write_failure(path), HasSubstr(expected));
  EXPECT_TRUE(eventually([&] { return listing() == "r.dwell\n"; }));
  kill(recorder, SIGKILL);
  waitpid(recorder, nullptr, 0);

  const Recording recording(path);
  EXPECT_EQ(listing(), "r.dwell\n");
  EXPECT_EQ(recording.meta("finished"), "false");
  EXPECT_EQ(answer(recording, "SELECT count(*) > 0, count(*) % 100 FROM sample_rows"), "true 0");
}

TEST_F(Store, KeepsEarlierBatchesAtTheFileSizeLimit) {
  const int status = in_child([&] {
    const rlimit limit{1'500'000, 1'500'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    int written = 0;
    const std::string failure = failure_of([&] {
      Writer writer(path);
      for (; written < 100; ++written) writer.write(noise(written, 20'000));
    });
    folder.write("failure", failure);
    return written;
  });
  ASSERT_TRUE(WIFEXITED(status));
  EXPECT_THAT(read_file(folder / "failure").value(), HasSubstr(path + ": file too large"));
  EXPECT_EQ(Recording(path).query("SELECT count(*) FROM sample_rows").integer(0, 0),
            20'000 * WEXITSTATUS(status));
}

// --- Files that cannot be read, and those of strangers.

TEST_F(Store, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(read_failure(), HasSubstr("no such file or directory"));
  folder.write("r.dwell", "");
  EXPECT_THAT(read_failure(), HasSubstr("not a dwell recording: it is empty"));
  folder.write("r.dwell", "ts,weight\n1,2\n");
  EXPECT_THAT(read_failure(), HasSubstr("not a dwell recording"));
  unlink(path.c_str());
  with_duckdb("CREATE TABLE other (a INT)");
  EXPECT_THAT(read_failure(), HasSubstr("some other DuckDB database"));
  write_marked("");
  with_duckdb("UPDATE meta SET value = '2' WHERE key = 'format_version'; DROP TABLE locks");
  EXPECT_THAT(read_failure(), HasSubstr("format version 2"));
  path = folder.path();
  EXPECT_THAT(read_failure(), HasSubstr("it is a folder"));
}

TEST_F(Store, SaysAtOnceThatAFileIsCut) {
  Writer writer(path);
  writer.write(noise(0, 200'000));
  writer.finish();
  const off_t size = status_of(path).st_size;
  for (const off_t kept : {size * 3 / 4, size / 3, off_t{12288}, off_t{5000}, off_t{20}}) {
    ASSERT_EQ(truncate(path.c_str(), kept), 0);
    EXPECT_THAT(read_failure(), HasSubstr("is cut short")) << kept;
  }
}

TEST_F(Store, AWholeFileThatIsShorterThanItsHeaderSaysOpens) {
  Writer writer(folder / "live");
  for (int round = 0; round < 100; ++round) {
    writer.write(noise(round, round % 3 == 0 ? 9000 : 1));
    const std::string bytes = read_file(folder / "live").value();
    folder.write("r.dwell", bytes);
    if (bytes.size() >= size_in_header(open_for_reading(path).get())) continue;
    EXPECT_EQ(read_failure(), "no failure");
    return;
  }
  GTEST_SKIP() << "this DuckDB gave no blocks back";
}

TEST_F(Store, AFinishedFileIsAsLongAsItsHeaderSays) {
  for (int rounds = 1; rounds <= 8; ++rounds) {
    Writer writer(path);
    for (int round = 0; round < rounds; ++round)
      writer.write(noise(round, round % 3 == 0 ? 9000 : 1));
    writer.finish();
    EXPECT_EQ(status_of(path).st_size, size_in_header(open_for_reading(path).get())) << rounds;
  }
}

TEST_F(Store, SaysThatAFileIsDamaged) {
  std::string bytes = read_file(write_marked("")).value();
  for (std::size_t i = 20'000; i < bytes.size(); i += 20'000) bytes[i] ^= 1;
  folder.write("r.dwell", bytes);
  EXPECT_THAT(read_failure(), HasSubstr("is damaged"));
}

TEST_F(Store, RunsNothingThatAFileHolds) {
  write_marked("");
  with_duckdb("CREATE OR REPLACE VIEW samples AS SELECT 999 AS weight");
  EXPECT_EQ(answer(Recording(path), "SELECT sum(weight) FROM samples"), "10");
  with_duckdb("DROP TABLE losses; CREATE VIEW losses AS SELECT 1");
  EXPECT_THAT(read_failure(), HasSubstr("it has no table losses"));
  with_duckdb("DROP VIEW losses; CREATE TABLE losses (cause VARCHAR, count AS (len(cause)))");
  EXPECT_THAT(read_failure(), HasSubstr("computed column losses.count"));
  write_marked("");
  with_duckdb("CREATE MACRO sum(x) AS 0");
  EXPECT_THAT(read_failure(), HasSubstr("macro sum"));
}

TEST_F(Store, AQueryReachesNoFile) {
  const std::string before = read_file(write_marked("")).value();
  const std::string other = folder.write("other.csv", "a\n1\n");
  const Recording recording(path);
  const std::string attached =
      answer(recording, "SELECT path FROM duckdb_databases() WHERE path IS NOT NULL");
  for (const std::string& sql :
       Words{"FROM '" + other + "'", "COPY threads TO '" + other + "'",
             "COPY threads TO '" + attached + "' (USE_TMP_FILE false)",
             "ATTACH '" + folder / "new.db" + "'", "DELETE FROM recording.threads",
             "SET enable_external_access = true"}) {
    EXPECT_THROW(recording.query(sql), Error) << sql;
  }
  EXPECT_EQ(read_file(path), before);
  EXPECT_EQ(listing(), "other.csv\nr.dwell\n");
}

// --- Results.

TEST(Results, GiveTypedValuesAcrossChunks) {
  const Result result = Database().query(
      "SELECT range, range::HUGEINT * $1, range / 2, 1.5, range % 2 = 0, $2 || range, ['a', NULL],"
      "  [range], NULL::INT FROM range(5000)",
      {std::int64_t{-2}, std::string("it's ")});
  ASSERT_EQ(result.rows(), 5000U);
  EXPECT_EQ(result.integer(4999, 0), 4999);
  EXPECT_EQ(result.integer(2048, 1), -4096);
  EXPECT_EQ(result.real(3, 1), -6);
  EXPECT_EQ(result.real(3, 2), 1.5);
  EXPECT_EQ(result.real(3, 3), 1.5);
  EXPECT_TRUE(result.boolean(2, 4));
  EXPECT_EQ(result.text(4000, 5), "it's 4000");
  EXPECT_THAT(result.texts(0, 6), ElementsAre("a", ""));
  EXPECT_THAT(result.integers(3000, 7), ElementsAre(3000));
  EXPECT_TRUE(result.is_null(0, 8));
  EXPECT_EQ(result.integer(0, 8), 0);
  EXPECT_THROW(result.integer(0, 5), Error);
  EXPECT_THROW(result.text(0, 0), Error);
}

TEST(Results, SpellEveryTypeAsDuckdbDoes) {
  const Database database;
  // The cast of a time with a zone goes through a double, which rounds the largest one.
  database.query(R"(
      SET TimeZone = 'UTC';
      CREATE VIEW everything AS
      SELECT * REPLACE (TIMESTAMPTZ '2020-01-02 03:04:05.6+01' AS timestamp_tz),
             (1, 'a b') AS tuple, 1e100 AS huge, -12::BIGNUM AS small,
             ['', 'null', ' x', 'it''s', 'a\b', 'f(a, b)'] AS awkward
      FROM test_all_types())");
  const Result values = database.query("FROM everything");
  const Result texts = database.query("SELECT COLUMNS(*)::VARCHAR FROM everything");
  ASSERT_GT(values.columns(), 50U);
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t column = 0; column < values.columns(); ++column) {
      EXPECT_EQ(to_text(values.value(row, column)), to_text(texts.value(row, column)))
          << values.column_name(column);
    }
  }
}

}  // namespace
}  // namespace dwell::test
