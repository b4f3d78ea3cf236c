#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/fd.h"
#include "base/text.h"
#include "fuzz/entry.h"
#include "read/format.h"
#include "recordings/builder.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell {
Format timings_format();  // In example_reader.cpp.
}  // namespace dwell

namespace dwell::test {
namespace {

namespace fs = std::filesystem;

std::string page(const std::string& name) {
  return read_file(source_path("docs/" + name + ".md")).value_or("");
}

Words code_blocks(const std::string& text, const std::string& language) {
  const std::string fence = "```" + language + "\n";
  Words blocks;
  for (std::size_t at = 0; (at = text.find(fence, at)) != std::string::npos;) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

// By their paths.
std::map<fs::path, std::string> all_pages() {
  std::map<fs::path, std::string> pages{{source_path("README.md"), ""}};
  for (const auto& entry : fs::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") pages[entry.path()];
  }
  for (auto& [path, text] : pages) text = read_file(path).value_or("");
  return pages;
}

// What lies between each `open` and the first of the letters in `close` after it.
Words spans_in(const std::string& text, const std::string& open, const char* close) {
  Words spans;
  for (std::size_t at = 0; (at = text.find(open, at)) != std::string::npos;) {
    at += open.size();
    spans.push_back(text.substr(at, text.find_first_of(close, at) - at));
  }
  return spans;
}

// As GitHub makes them of the headings.
Words anchors_in(const std::string& text) {
  Words anchors;
  for (const std::string& heading : spans_in(text, "# ", "\n")) {
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char letter : heading) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(letter) != 0 || letter == '_') anchor += static_cast<char>(tolower(letter));
    }
  }
  return anchors;
}

// Of "report --brief | less": the options, as far as the command goes and no query has begun.
std::set<std::string> options_in(std::string_view words) {
  std::set<std::string> options;
  for (std::string_view word; !(word = take_word(words)).empty() && word != "--";) {
    if (word.size() > 1 && word[0] == '-') options.emplace(word.substr(0, word.find(',')));
  }
  return options;
}

TEST(Docs, EveryLinkLeadsSomewhere) {
  std::size_t links = 0;
  for (const auto& [path, text] : all_pages()) {
    for (const std::string& link : spans_in(text, "](", ")")) {
      if (link.find("://") != std::string::npos) continue;
      ++links;
      const std::vector<std::string_view> parts = split(link, '#');
      const fs::path target = parts[0].empty() ? path : path.parent_path() / parts[0];
      EXPECT_TRUE(fs::exists(target)) << path << ": " << link;
      if (parts.size() == 1) continue;
      EXPECT_THAT(anchors_in(read_file(target).value_or("")), testing::Contains(parts[1]))
          << path << ": " << link;
    }
  }
  EXPECT_GT(links, 100U);
}

TEST(Docs, EveryOptionInAnExampleExists) {
  std::map<std::string, std::set<std::string>> known;
  for (const std::string& section : code_blocks(page("commands"), "")) {
    if (!section.starts_with("Usage: dwell ")) continue;
    // The commands of `fleet` count as one.
    std::set<std::string>& options = known[spans_in(section, "Usage: dwell ", " \n").at(0)];
    for (const std::string_view line : split(section, '\n')) {
      if (trim(line).starts_with('-')) options.merge(options_in(line));
    }
  }
  std::size_t checked = 0;
  for (const auto& [path, text] : all_pages()) {
    for (const std::string& example : spans_in(text, "dwell ", "\n`|#'\"")) {
      const auto command = known.find(example.substr(0, example.find(' ')));
      if (command == known.end()) continue;
      for (const std::string& option : options_in(example)) {
        ++checked;
        EXPECT_TRUE(command->second.contains(option)) << path << ": dwell " << example;
      }
    }
  }
  EXPECT_GT(checked, 100U);
}

TEST(Docs, TheExampleReaderIsTheOneThatIsBuiltHere) {
  EXPECT_THAT(code_blocks(page("contributing"), "cpp"),
              testing::ElementsAre(read_file(source_path("tests/docs/example_reader.cpp"))));
  const Format format = timings_format();
  const std::array<std::string_view, 2> lines{"#timings", "250 parse"};
  EXPECT_EQ(format.recognise({.lines = lines}), Match::certain);
  EXPECT_EQ(format.recognise({.lines = std::span(lines).last(1)}), Match::no);
  EXPECT_GT(fuzz_one(format, "#timings\n250 parse\n"), fuzz_one(format, "#timings\n"));
}

TEST(Docs, TheExampleAnalysisAndFindingGiveTheirAnswers) {
  const ScratchDir folder;
  const std::string path =
      RecordingBuilder()
          .sample(7, 0, 100, "main;parse")
          .wait(7, 100, 300, "main;dial", {.syscall = "connect", .waker_tid = 8})
          .write(folder / "r.dwell");
  const Words views = code_blocks(page("contributing"), "sql");
  ASSERT_EQ(views.size(), 2U);
  const auto answer = [&](const std::string& script) {
    const Outcome outcome = run_dwell({"sql", path, "--format", "tsv"}, {.input = script + ";\n"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  };
  EXPECT_THAT(answer(views[0] + "SELECT waker_tid, wakes::INT, ns FROM waker_totals"),
              testing::EndsWith("\n8\t1\t300\n"));
  EXPECT_THAT(answer(views[1] + "SELECT ns, summary, path_id >= 0, command[1] "
                                "FROM slow_connect_finding"),
              testing::EndsWith("\n300\t1 of the threads waited to connect\ttrue\tsyscalls\n"));
}

TEST(Docs, TheReferencesAreCurrent) {
  for (const std::string name : {"commands", "sql", "api", "fleet-api"}) {
    const Outcome fresh = run({build_path("tests/docs/generate_reference"), name});
    ASSERT_EQ(fresh.status, 0) << fresh;
    EXPECT_EQ(page(name), fresh.out) << "run scripts/generate-docs";
  }
}

TEST(Docs, TheSqlExamplesFindRows) {
  const ScratchDir folder;
  const std::string path = RecordingBuilder()
                               .wait(7, 0, 100, "main;lock", {.syscall = "futex", .waker_tid = 8})
                               .write(folder / "r.dwell");
  const Words queries = code_blocks(page("sql"), "sql");
  ASSERT_FALSE(queries.empty());
  for (const std::string& query : queries) {
    const Outcome outcome = run_dwell({"sql", path, query, "--format", "tsv"});
    EXPECT_EQ(std::count(outcome.out.begin(), outcome.out.end(), '\n'), 2) << query << outcome;
  }
}

TEST(Docs, TheExampleConfigFileIsValid) {
  const ScratchDir home;
  home.write(".config/dwell/config", code_blocks(page("configuration"), "ini").at(0));
  home.write("team/dwell.conf", "");
  const Outcome outcome = run_dwell({"config"}, {.environment = {"HOME=" + home.path()}});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("order += callee")) << outcome;
}

}  // namespace
}  // namespace dwell::test
