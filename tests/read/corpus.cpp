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

}  // namespace dwell::test
