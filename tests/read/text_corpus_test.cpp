// The corpus's perf script and ftrace files against what other tools count in them.
#include <algorithm>

#include "base/fd.h"
#include "base/text.h"
#include "read/corpus.h"
#include "read/encodings.h"
#include "read/imported.h"

namespace dwell::test {
namespace {

using Weights = std::map<std::string, std::int64_t>;

std::string text_of(const std::string& name) { return read_file(corpus_path(name)).value_or(""); }

TEST(TextCorpus, PerfScriptGivesItsTotals) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("perf-script")) {
    if (name.ends_with(".folded")) continue;
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.format(), "perf script") << name;
    EXPECT_EQ(file.answer("SELECT cause FROM losses WHERE cause LIKE '%at line%'"), "") << name;
    for (const auto& [fact, value] : facts) {
      std::int64_t expected = std::stoll(value);
      if (fact == "frame_lines" && name.ends_with("java-inline.txt")) {
        // Each arrow makes one line two frames.
        const std::string text = text_of(name);
        expected += std::ssize(text) - std::ssize(replaced(text, "->", "-"));
      }
      EXPECT_EQ(file.number(perf_total_query(fact)), expected) << name << " " << fact;
    }
  }
}

// What the upstream tools do to names, and dwell does not.
std::string as_upstream(std::string_view frame, bool marks_kernel) {
  std::string name = replaced(frame, "operator()", "operator");
  std::erase_if(name, [](char c) { return c == '"' || c == '\''; });
  std::replace(name.begin(), name.end(), ';', ':');
  name = replaced(name, "[kernel.kallsyms]", "[[kernel.kallsyms]]");
  // They go by the module's name alone, which misleads in these two.
  if (name.starts_with("__vdso_")) name += "_[k]";
  return marks_kernel && !name.starts_with("bpf_prog_") ? name : replaced(name, "_[k]", "");
}

Weights our_stacks(const std::string& name, const std::string& variant) {
  std::string text = text_of(name);
  // Upstream drops a last sample that has no blank line after it.
  if (name.find("iperf") != std::string::npos) text.resize(text.rfind("\n\n") + 2);
  const Imported file = Imported::of_bytes(text);
  const Result rows = file.recording().query(
      "SELECT CASE WHEN $1 = '-tid' THEN concat(name, '-', pid, '/', threads.tid) ELSE name END, "
      "array_to_string(frames, chr(10)), weight FROM samples JOIN threads USING (thread_id) "
      "JOIN stacks USING (stack_id) "
      // It also keeps only the first event, whatever its modifiers.
      "WHERE split_part(event, ':', 1) = (SELECT split_part(arg_min(event, ts), ':', 1) FROM "
      "samples)",
      {variant});
  Weights weights;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::string stack = replaced(rows.text(row, 0), " ", "_");
    for (const std::string_view frame : split(rows.text(row, 1), '\n')) {
      stack += ";" + as_upstream(frame, variant == "-all" || variant == "-kernel");
    }
    weights[stack] += rows.integer(row, 2);
  }
  return weights;
}

TEST(TextCorpus, PerfScriptGivesTheExpectedStacks) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("perf-script")) {
    const std::size_t mark = name.find(".expected");
    if (mark == std::string::npos) continue;
    const std::string text = replaced(replaced(text_of(name), "_[j]", ""), "_[i]", "");
    Weights expected;
    for (const std::string_view line : split(trim(text), '\n')) {
      const std::size_t space = line.rfind(' ');
      expected[std::string(line.substr(0, space))] += std::stoll(std::string(line.substr(space)));
    }
    const std::string variant = replaced(name.substr(mark + 9), ".folded", "");
    const Weights ours = our_stacks(name.substr(0, mark) + ".txt", variant);
    EXPECT_EQ(ours, expected) << name;
    std::int64_t total = 0;
    for (const auto& [stack, weight] : ours) total += weight;
    EXPECT_EQ(std::to_string(total), facts.at("total_weight")) << name;
    EXPECT_EQ(std::to_string(ours.size()), facts.at("lines")) << name;
  }
}

std::string ftrace_query(const std::string& fact) {
  if (fact == "events") return "SELECT count(*) FROM events";
  if (fact == "cpus_with_events") return "SELECT count(DISTINCT cpu) FROM events";
  const std::string event = in_brackets(fact);
  const std::string condition = event == "sys_*(args) entry"   ? "starts_with(name, 'sys_enter_')"
                                : event == "sys_* -> ret exit" ? "starts_with(name, 'sys_exit_')"
                                                               : "name = '" + event + "'";
  return "SELECT count(*) FROM events WHERE " + condition;
}

TEST(TextCorpus, FtraceGivesItsTotals) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("ftrace")) {
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.format(), "ftrace") << name;
    EXPECT_EQ(file.answer("SELECT cause FROM losses WHERE cause LIKE '%at line%'"), "") << name;
    EXPECT_GT(file.number("SELECT count(*) FROM waits"), 0) << name;
    for (const auto& [fact, value] : facts) {
      EXPECT_EQ(file.answer(ftrace_query(fact)), value) << name << " " << fact;
    }
  }
}

}  // namespace
}  // namespace dwell::test
