// The public files in ../shared/corpus, and their totals as other tools count them.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <string_view>

namespace dwell::test {

bool has_corpus();

// `name` is as in EXPECTED.tsv: "folded/fractional.folded".
std::string corpus_path(std::string_view name);

// The value of each fact that EXPECTED.tsv has for one file.
using CorpusFacts = std::map<std::string, std::string>;
CorpusFacts corpus_facts(std::string_view name);

// Those of each file in a folder of the corpus, such as "folded". Throws if there are none.
std::map<std::string, CorpusFacts> corpus_files(std::string_view folder);

// "cycles" for the fact "samples[cycles]".
std::string in_brackets(const std::string& fact);

// The query for one of perf's totals, such as "period_sum[cycles]".
std::string perf_total_query(const std::string& fact);

}  // namespace dwell::test

#define DWELL_NEED_CORPUS() \
  if (!::dwell::test::has_corpus()) GTEST_SKIP() << "../shared/corpus is absent"
