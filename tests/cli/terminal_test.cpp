// The habits that all commands share, on a real terminal and in a pipe.
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "base/error.h"
#include "base/text.h"
#include "reading/reading_fixture.h"
#include "render/names.h"
#include "render/spreadsheet.h"
#include "render/terminal.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kPager = "PAGER=sed s/^/paged:/";

// A thread with long names waits for a lock and then for a disk, while CPUs stand idle.
std::string shop_trace() {
  const std::string stack =
      "main;shop::storage::detail::(anonymous_namespace)::Cache<std::map<std::basic_string<char>,"
      "std::vector<shop::Price>>,shop::Hash>::look_up_price";
  return "0 thread 1 name=checkout-main | 0 thread 2 name=price-refresher cpu=1 "
         "| 1ms enter 1 futex 64 128 | 1ms block 1 stack=" +
         stack + ";pthread_mutex_lock | 2ms sample 2 390ms " + stack +
         " | 400ms enter 2 futex 64 129 1 | 400ms wake 1 by=2 stack=" + stack +
         " | 400ms exit 2 1 | 401ms run 1 | 401ms exit 1 0 stack=" + stack +
         " | 402ms enter 1 fsync 3 | 402ms block 1 state=iowait stack=" + stack +
         ";fsync | 410ms request vda write 4096 dur=5ms by=1 | 420ms block 2 "
         "| 800ms request vda write 4096 dur=5ms by=1 | 800ms wake 1 kind=disk | 800ms run 1 "
         "| 801ms exit 1 0 stack=" +
         stack + " | 900ms end";
}

class OnATerminal : public ReadingTest {
 protected:
  void SetUp() override { given(traced(shop_trace())); }

  // What a terminal of that size is sent, on both streams, less the lines of progress. Given
  // `until`, the command is ended once it has sent that.
  std::string screen(const Words& arguments, winsize size, const Words& environment = {},
                     std::string_view until = {}) {
    Words command = Words{"env", "-C",      dir_.path(),  "-u",   "NO_COLOR",
                          "-u",  "COLUMNS", "TERM=xterm", kPager, "HOME=" + dir_.path()} +
                    environment + Words{build_path("dwell")} + arguments;
    std::vector<char*> argv;
    for (std::string& word : command) argv.push_back(word.data());
    argv.push_back(nullptr);
    int descriptor = -1;
    const pid_t child = forkpty(&descriptor, nullptr, nullptr, &size);
    DWELL_CHECK(child >= 0);
    if (child == 0) _exit(execvp(argv[0], argv.data()));
    const Fd master(descriptor);
    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t got = 0; (got = read(master.get(), block.data(), block.size())) > 0;) {
      text.append(block.data(), got);
      if (!until.empty() && text.find(until) != std::string::npos) kill(child, SIGKILL);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (!until.empty()) return text;
    EXPECT_EQ(status, 0) << text;
    constexpr std::string_view kErase = "\r\x1b[K";
    for (std::size_t at = 0; (at = text.find(kErase)) != std::string::npos;) {
      const std::size_t start = text.rfind('\n', at) + 1;
      text.erase(start, at + kErase.size() - start);
    }
    std::erase(text, '\r');
    return text;
  }
};

class EachCommand : public OnATerminal, public testing::WithParamInterface<Words> {};

TEST_P(EachCommand, FitsTheWidthButForCommandsToPaste) {
  for (const std::uint16_t columns : std::array<std::uint16_t, 2>{80, 120}) {
    const std::string text = screen(GetParam(), {500, columns}, {"NO_COLOR=1"});
    EXPECT_THAT(text, AllOf(HasSubstr("\n"), Not(HasSubstr("\x1b")), Not(HasSubstr("paged:"))));
    for (const std::string_view line : split(text, '\n')) {
      const bool pasted = trim(line).starts_with("dwell ") || line.starts_with("Dig in: ") ||
                          trim(line).starts_with("sudo ") ||
                          line.find("try: sudo ") != std::string_view::npos;
      EXPECT_TRUE(pasted || display_width(line) <= columns) << line;
    }
  }
}

TEST_P(EachCommand, IsPagedWhereItWouldScrollAway) {
  EXPECT_THAT(screen(GetParam(), {2, 80}), HasSubstr("paged:"));
}

TEST_P(EachCommand, IsPlainInAPipeAndQuietOnceThatCloses) {
  EXPECT_THAT(output(GetParam(), {kPager, "TERM=xterm"}),
              AllOf(HasSubstr("\n"), Not(HasSubstr("\x1b")), Not(HasSubstr("paged:"))));
  // The pipe has lost its reader before dwell starts, and SIGPIPE is ignored.
  const char* script = R"(trap '' PIPE; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; exec "$@" >&4)";
  const Outcome outcome = run(Words{"sh", "-c", script, "sh", build_path("dwell")} + GetParam(),
                              {.directory = dir_.path(), .environment = {"HOME=" + dir_.path()}});
  EXPECT_EQ(outcome.status, 128 + SIGPIPE);
  EXPECT_EQ(outcome.err, "");
}

INSTANTIATE_TEST_SUITE_P(Text, EachCommand,
                         testing::Values(Words{"report"}, Words{"why"}, Words{"locks"},
                                         Words{"syscalls"}, Words{"latency"}, Words{"idle"},
                                         Words{"io"}, Words{"doctor"}, Words{"help"},
                                         Words{"diff", "recording.dwell", "recording.dwell"},
                                         Words{"sql", "SELECT frames, frames FROM stacks"}),
                         [](const testing::TestParamInfo<Words>& command) {
                           return command.param[0];
                         });

TEST_F(OnATerminal, HasColourUnlessTheTerminalIsDumb) {
  EXPECT_THAT(screen({"why"}, {500, 80}), HasSubstr("\x1b[1m"));
  EXPECT_THAT(screen({"why"}, {2, 80}, {"TERM=dumb"}),
              AllOf(HasSubstr("Critical path"), Not(HasSubstr("\x1b")), Not(HasSubstr("paged:"))));
}

TEST_F(OnATerminal, TextSurvivesAPagerThatIsOffOrMissing) {
  for (const char* pager : {"PAGER=", "PAGER=./absent"}) {
    EXPECT_THAT(screen({"--help"}, {2, 80}, {pager}), HasSubstr("Usage: dwell")) << pager;
  }
}

TEST_F(OnATerminal, OutputForProgramsIsNeverPaged) {
  EXPECT_THAT(screen({"sql", "FROM range(5)", "--format", "csv"}, {2, 80}), StartsWith("range\n"));
}

TEST_F(OnATerminal, LongWorkShowsProgress) {
  const Words endless{"sql", "SELECT sum(hash(range)) FROM range(10000000000000)"};
  EXPECT_THAT(screen(endless, {24, 80}, {}, "recording.dwell"),
              StartsWith("dwell: working for 1 s on recording.dwell"));
}

TEST_F(OnATerminal, LongNamesKeepTheirEnds) {
  for (const char* command : {"report", "why", "locks"}) {
    EXPECT_THAT(screen({command}, {500, 80}), HasSubstr("::look_up_price")) << command;
  }
}

TEST_F(OnATerminal, ACommandToPasteIsNeverBroken) {
  EXPECT_THAT(screen({"why", "--thread", "checkout-main"}, {500, 40}, {"NO_COLOR=1"}),
              HasSubstr("\n  # the whole path as a flame graph\n"
                        "  dwell why --thread checkout-main -o why.svg\n"));
}

TEST_F(OnATerminal, AnImportsLossIsToldOnce) {
  dir_.write("stacks", "main;parse 3\nmain;render 4\noops\n");
  EXPECT_THAT(screen({"report", "stacks"}, {500, 80}),
              AllOf(HasSubstr("Lost: unreadable lines"), Not(HasSubstr("warning"))));
  // Whoever sends the report elsewhere still hears of it.
  EXPECT_THAT(attempt({"report", "stacks"}).err, HasSubstr("unreadable lines"));
}

TEST(Names, LoseBracketsThenScopesThenTheirEnd) {
  const std::string name = "shop::(anonymous namespace)::Cache<std::map<int, Price>>::find";
  EXPECT_EQ(fit_name(name, 62), name);
  EXPECT_EQ(fit_name(name, 20), "shop::Cache<…>::find");
  EXPECT_EQ(fit_name(name, 19), "…::Cache<…>::find");
  EXPECT_EQ(fit_name(name, 16), "…::find");
  EXPECT_EQ(fit_name("ngx_http_gzip_body_filter", 9), "ngx_http…");
  EXPECT_EQ(fit_name("<alloc::vec::Vec<T> as core::ops::Drop>::drop", 20), "…::drop");
}

TEST(Names, AnOperatorIsNoBracket) {
  EXPECT_EQ(abbreviate("std::operator<< <std::char_traits<char> >", 0), "std::operator<< <…>");
  EXPECT_EQ(abbreviate("Less<&Price::operator<, Price>::operator->", 0), "Less<…>::operator->");
}

TEST(Cells, FormulasBecomeTextAndNumbersStay) {
  for (const std::string text :
       {"=1+1", "+A1", "-2+3", "-bash", "@SUM(A1)", " =1", "\t=1", "\"=1\"", "-inf", "--1"}) {
    EXPECT_EQ(as_plain_cell(text), "'" + text);
  }
  for (const char* text : {"", "-", "-5", "-1.5e-3", "+.5", "a=b", "\"quoted\""}) {
    EXPECT_EQ(as_plain_cell(text), text);
  }
}

class Habits : public ReadingTest {
 protected:
  std::string remedy(const Words& arguments) {
    const Outcome outcome = attempt(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome;
    const std::string_view lead = "try: ";
    return std::string(trim(outcome.err.substr(outcome.err.find(lead) + lead.size())));
  }
};

TEST_F(Habits, APlotsSeriesIsNoFormula) {
  given(RecordingBuilder().sample(1, 0, 1, "main"));
  EXPECT_THAT(output({"plot", "recording.dwell", "SELECT 1 AS x, -2 AS y, '=A1' AS name",
                      "--series", "name", "-o", "-"}),
              HasSubstr("\n1\t-2\t\"'=A1\"\n"));
}

TEST_F(Habits, AMistypedCommandGetsASuggestion) {
  dir_.write("perf.data", "");
  EXPECT_EQ(remedy({"reprot"}), "dwell report");
  EXPECT_EQ(remedy({"flamegraph"}), "dwell flame");
  EXPECT_EQ(remedy({"top"}), "dwell fleet top");
  EXPECT_EQ(remedy({"fleet", "otuliers"}), "dwell fleet outliers");
  EXPECT_EQ(remedy({"fleet", "nonsense"}), "dwell fleet --help");
  EXPECT_EQ(remedy({"trace"}), "dwell record --trace -- COMMAND");
  EXPECT_EQ(remedy({"perf.data"}), "dwell report perf.data");
  EXPECT_EQ(remedy({"/bin/sh"}), "dwell record -- /bin/sh");
  EXPECT_EQ(remedy({"nonsense"}), "dwell --help");
}

TEST_F(Habits, SoDoesAMistypedOption) {
  EXPECT_EQ(remedy({"report", "--breif"}), "--brief");
  EXPECT_EQ(remedy({"report", "--json"}), "--format json");
  EXPECT_EQ(remedy({"report", "--limit", "3"}), "--print-limit");
  EXPECT_EQ(remedy({"report", "-i", "perf.data"}), "dwell report FILE");
  EXPECT_THAT(remedy({"flame", "--idle"}), StartsWith("leaving it out"));
  EXPECT_EQ(remedy({"report", "--nonsense"}), "dwell report --help");
}

TEST_F(Habits, CommandsShareTheirFlags) {
  given(traced(shop_trace()));
  for (const char* command : {"syscalls", "latency"}) {
    const std::string limited = output({command, "--limit", "1"});
    EXPECT_EQ(output({command, "--top", "1"}), limited);
    EXPECT_NE(output({command}), limited);
  }
  EXPECT_THAT(output({"report", "-p", "1"}), HasSubstr("Selected: --pid 1\n"));
}

}  // namespace
}  // namespace dwell::test
