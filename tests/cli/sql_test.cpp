#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/fd.h"
#include "cli/parser.h"
#include "cli/standard_output.h"
#include "cli/view_command.h"
#include "recordings/builder.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Sql : public testing::Test {
 protected:
  Outcome sql(const Words& arguments, const std::string& input = "") const {
    return run_dwell(Words{"sql"} + arguments, {.directory = folder.path(), .input = input});
  }
  std::string as(const std::string& format, const std::string& query) const {
    const Outcome outcome = sql({path, query, "--format", format});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  ScratchDir folder;
  std::string path = RecordingBuilder()
                         .thread(7, "main")
                         .sample(7, 0, 1000, "main;compute")
                         .thread(8, "a\x1b[2Jb", 7)
                         .wait(8, 0, 300, "start;read", {.runqueue_ns = 50})
                         .write(folder / "recording.dwell");
};

TEST_F(Sql, ATableIsAlignedAndHarmless) {
  EXPECT_THAT(as("table", "SELECT name, end_ts FROM threads ORDER BY tid"),
              ContainsRegex("^name       end_ts\n(.*\n)?main         1000\n"
                            "a\\\\x1b\\[2Jb     300\n$"));
  EXPECT_THAT(as("table", "EXPLAIN FROM threads"), AllOf(HasSubstr("SCAN"), Not(HasSubstr("\\x"))));
}

TEST_F(Sql, CsvAndTsvKeepFieldsApart) {
  const std::string query =
      "SELECT 'a,\"b\"' AS \"x,y\", E'1\\t2\\n3\\\\' AS t, '' AS e, NULL AS n, -1.50 AS d, "
      "['p', 'q'] AS l, '=1+1' AS f, '-bash' AS s";
  EXPECT_EQ(as("csv", query),
            "\"x,y\",t,e,n,d,l,f,s\n"
            "\"a,\"\"b\"\"\",\"1\t2\n3\\\",\"\",,-1.50,\"[p, q]\",'=1+1,'-bash\n");
  EXPECT_EQ(as("tsv", query),
            "x,y\tt\te\tn\td\tl\tf\ts\n"
            "a,\"b\"\t1\\t2\\n3\\\\\t\t\t-1.50\t[p, q]\t'=1+1\t'-bash\n");
  EXPECT_EQ(as("csv", "SELECT tid FROM threads WHERE false"), "tid\n");
}

TEST_F(Sql, JsonKeepsTypes) {
  EXPECT_EQ(as("json",
               "SELECT (1::HUGEINT << 100) AS n, 0.25 AS n, 'nan'::DOUBLE AS nan, true AS b, "
               "[1, NULL] AS l, {'k': [{'d': DATE '2020-01-02'}]} AS s, MAP {1: 'x'} AS m, "
               "(1, 2) AS t, '{\"a\":1}'::JSON AS j, 0.5::DECIMAL(3, 3) AS part"),
            R"([{"n":1267650600228229401496703205376,"n_1":0.25,"nan":null,"b":true,"l":[1,null],)"
            R"("s":{"k":[{"d":"2020-01-02"}]},"m":{"1":"x"},"t":[1,2],"j":{"a":1},"part":0.500}])"
            "\n");
  EXPECT_EQ(as("json", "FROM losses"), "[]\n");
}

TEST_F(Sql, FiltersApply) {
  const std::string query = "SELECT sum(weight), count(*) FROM samples";
  EXPECT_THAT(sql({query, "--format=csv", "--tid", "8"}).out, HasSubstr("\n300,2\n"));
  EXPECT_THAT(sql({query, "--format=csv", "--to", "100ns"}).out, HasSubstr("\n200,2\n"));
}

TEST_F(Sql, AViewBecomesACommandWithTheFilters) {
  const Command command = view_command("kinds", "frame_kinds");
  EXPECT_EQ(command.summary, "A row of `frames`, and whose code it is");
  const std::string file =
      RecordingBuilder().sample(7, 0, 10, "main;schedule_[k]").write(folder / "kernel.dwell");
  testing::internal::CaptureStdout();
  command.run(parse_arguments(command, {file, "--no-kernel", "--format", "csv"}));
  flush_stdout();
  EXPECT_THAT(testing::internal::GetCapturedStdout(),
              AllOf(ContainsRegex(",main,.*,own\n"), Not(HasSubstr("schedule"))));
  EXPECT_THROW(view_command("kinds", "no_such_view"), Error);
}

TEST_F(Sql, AnEndlessAnswerStreamsAndAClosedPipeIsQuiet) {
  for (const std::string signals : {"", "trap '' PIPE; "}) {
    const Outcome outcome =
        run({"sh", "-c",
             signals + "\"$0\" sql \"$1\" 'FROM range(10000000000000)' --format csv | head -2",
             build_path("dwell"), path});
    EXPECT_EQ(outcome.out, "range\n0\n");
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_F(Sql, AFailureHasItsCauseAndAHint) {
  const Outcome mistyped = sql({"SELECT wieght FROM samples"});
  EXPECT_EQ(mistyped.status, 1);
  EXPECT_EQ(mistyped.out, "");
  EXPECT_THAT(mistyped.err, ContainsRegex("^dwell: [^\n]*wieght[^\n]*\n  try: [^\n]*weight"));
  EXPECT_THAT(sql({"FROM wait"}).err, HasSubstr("try: \"waits\""));
  EXPECT_THAT(sql({"COPY threads TO 'out.csv'"}).err, HasSubstr("--format csv"));
  const Outcome late = sql({"SELECT if(range < 1000000, 1, error('late')) FROM range(2000000)"});
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.err, HasSubstr("late"));
  EXPECT_EQ(sql({path}).status, 2);
  EXPECT_THAT(sql({folder.write("notes", "text"), "SELECT 1"}).err,
              HasSubstr("its format is unknown"));
}

TEST_F(Sql, RunsAScriptUpToItsFirstFailure) {
  const Outcome outcome = sql({path},
                              "\xef\xbb\xbf-- it's a script;\r\n.format csv\r\n"
                              "CREATE TABLE mine AS SELECT ';\r\n.help' AS a; /* ;\r\n*/\r\n"
                              "SELECT len(a) AS n,\r\n .5 AS h, $$;\r\n$$ = '' AS e FROM mine;\r\n"
                              "SELEKT 1;\r\nSELECT 2;");
  EXPECT_EQ(outcome.out, "n,h,e\n7,0.5,false\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("SELEKT"));
  EXPECT_EQ(sql({"--format=tsv"}, "SELECT 1 AS a").out, "a\n1\n");
}

TEST_F(Sql, DescribesItsTables) {
  EXPECT_THAT(sql({".tables"}).out, AllOf(ContainsRegex("\nthreads +A thread, for as long"),
                                          HasSubstr("\nsamples "), HasSubstr("\nidle_waits ")));
  EXPECT_THAT(sql({".schema waits"}).out, ContainsRegex("\n  count +DOUBLE +The number of waits"));
  EXPECT_THAT(sql({path, ".tabels"}).err, HasSubstr("try: .tables"));
}

// `dwell sql` on a real terminal.
class Prompt {
 public:
  Prompt(const std::string& file, const std::string& home) {
    const std::string program = build_path("dwell");
    const winsize size{.ws_row = 24, .ws_col = 200};
    int master = -1;
    child_ = forkpty(&master, nullptr, nullptr, &size);
    DWELL_CHECK(child_ >= 0);
    if (child_ == 0) {
      setenv("HOME", home.c_str(), 1);
      setenv("TERM", "vt100", 1);
      unsetenv("XDG_STATE_HOME");
      execl(program.c_str(), "dwell", "sql", file.c_str(), "--format=csv", nullptr);
      _exit(127);
    }
    master_ = Fd(master);
    fcntl(master, F_SETFL, O_NONBLOCK);
  }
  ~Prompt() {
    if (child_ == 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  // Types once the prompt is there and the line editor waits for a key.
  void type(std::string_view keys, std::string_view prompt = "dwell> ") {
    EXPECT_TRUE(sees(prompt));
    EXPECT_TRUE(eventually([&] {
      const std::string call =
          read_file("/proc/" + std::to_string(child_) + "/syscall").value_or("");
      return call.starts_with("0 0x0 ");
    }));
    press(keys);
  }
  void press(std::string_view keys) { EXPECT_TRUE(write_all(master_.get(), keys)); }

  // Waits for the text, and forgets the screen up to its end.
  testing::AssertionResult sees(std::string_view text) {
    const bool found = eventually([&] {
      std::array<char, 4096> block{};
      for (ssize_t size = 0; screen_.find(text) == std::string::npos;) {
        if ((size = read(master_.get(), block.data(), block.size())) <= 0) return false;
        screen_.append(block.data(), size);
      }
      return true;
    });
    if (!found) return testing::AssertionFailure() << "no " << text << " in " << screen_;
    screen_.erase(0, screen_.find(text) + text.size());
    return testing::AssertionSuccess();
  }

  int wait() {
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    return status;
  }

 private:
  Fd master_;
  pid_t child_ = 0;
  std::string screen_;
};

TEST_F(Sql, ThePromptTakesSeveralLinesSurvivesMistakesAndRemembers) {
  Prompt prompt(path, folder.path());
  prompt.type(".tables\n");
  ASSERT_TRUE(prompt.sees("thread_time"));
  prompt.type("nonsense;\n");
  ASSERT_TRUE(prompt.sees("syntax error"));
  prompt.type("SELECT name FROM threads WHERE tid = 8;\n");
  ASSERT_TRUE(prompt.sees("a\\x1b[2Jb"));
  prompt.type("SELECT 600 *\n");
  prompt.type("7 AS answer;\n", "...> ");
  ASSERT_TRUE(prompt.sees("4200"));
  prompt.type("\x04");
  EXPECT_EQ(prompt.wait(), 0);

  Prompt later(path, folder.path());
  later.type("\x1b[A\n");
  ASSERT_TRUE(later.sees("4200"));
  later.type(".quit\n");
  EXPECT_EQ(later.wait(), 0);
}

TEST_F(Sql, CtrlCCancelsALineOrAQuery) {
  Prompt prompt(path, folder.path());
  prompt.type("SELECT unfinished\n");
  prompt.type("\x03", "...> ");
  prompt.type("SELECT range + 5000 FROM range(10000000000000);\n");
  ASSERT_TRUE(prompt.sees("5001"));
  prompt.press("\x03");
  ASSERT_TRUE(prompt.sees("dwell: cancelled"));
  prompt.type("SELECT 600 * 7; SELECT sum(hash(range)) FROM range(10000000000000);\n");
  ASSERT_TRUE(prompt.sees("4200"));
  prompt.press("\x03");
  ASSERT_TRUE(prompt.sees("dwell: cancelled"));
  prompt.type("\x04");
  EXPECT_EQ(prompt.wait(), 0);
}

}  // namespace
}  // namespace dwell::test
