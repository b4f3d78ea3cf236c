#include "read/corpus.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "support/scratch.h"

namespace dwell::test {

bool has_corpus() { return static_cast<bool>(open_for_reading(corpus_path("EXPECTED.tsv"))); }

std::string corpus_path(std::string_view name) {
  return source_path("../shared/corpus/" + std::string(name));
}

std::map<std::string, CorpusFacts> corpus_files(std::string_view folder) {
  const std::string table = read_file(corpus_path("EXPECTED.tsv")).value_or("");
  std::map<std::string, CorpusFacts> files;
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    if (cells.size() < 3 || !line.starts_with(std::string(folder) + "/")) continue;
    files[std::string(cells[0])][std::string(cells[1])] = cells[2];
  }
  if (files.empty()) throw Error("EXPECTED.tsv has no file in " + std::string(folder));
  return files;
}

CorpusFacts corpus_facts(std::string_view name) {
  return corpus_files(name.substr(0, name.find('/'))).at(std::string(name));
}

std::string in_brackets(const std::string& fact) {
  const std::size_t open = fact.find('[');
  return fact.substr(open + 1, fact.size() - open - 2);
}

// A tracepoint's hit is a row of `events`, and stands for one.
std::string perf_total_query(const std::string& fact) {
  const std::string rows =
      "FROM (SELECT event, weight, stack_id, tid FROM samples WHERE event <> 'wall' UNION ALL "
      "SELECT subsystem || ':' || name, 1, NULL, tid FROM events) "
      "LEFT JOIN stacks USING (stack_id) ";
  if (fact == "samples") return "SELECT count(*) " + rows;
  if (fact == "frame_lines") return "SELECT sum(len(frames)) " + rows;
  if (fact == "events_with_samples") return "SELECT count(DISTINCT event) " + rows;
  if (fact == "distinct_sample_tids") return "SELECT count(DISTINCT tid) " + rows;
  const std::string of_event = rows + "WHERE event = '" + in_brackets(fact) + "'";
  if (fact.starts_with("samples[")) return "SELECT count(*) " + of_event;
  if (fact.starts_with("period_sum[")) return "SELECT sum(weight) " + of_event;
  return "no query for " + fact;
}

}  // namespace dwell::test
