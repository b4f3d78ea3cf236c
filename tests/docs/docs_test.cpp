#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/fd.h"
#include "recordings/builder.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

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
