// The corpus's perf.data files and CTF traces against what perf and babeltrace2 count in them.
#include <gmock/gmock.h>

#include "base/text.h"
#include "read/corpus.h"
#include "read/encodings.h"
#include "read/imported.h"

namespace dwell::test {
namespace {

// A thread's states tile its life, in all three tables that have them.
void expect_time_adds_up(const Imported& file, const std::string& name) {
  EXPECT_EQ(file.answer(R"(
      SELECT count(*) FROM threads
      JOIN (SELECT thread_id, sum(dur) AS spanned FROM spans GROUP BY 1) USING (thread_id)
      JOIN (SELECT thread_id, sum(ns) AS booked FROM thread_time GROUP BY 1) USING (thread_id)
      JOIN (SELECT thread_id, sum(weight) AS sampled FROM samples WHERE event = 'wall' GROUP BY 1)
           USING (thread_id)
      WHERE NOT (spanned = end_ts - start_ts AND booked = spanned AND sampled = spanned))"),
            "0")
      << name;
}

std::string perf_data_query(const std::string& fact) {
  const std::string meta = "SELECT value FROM meta WHERE key = ";
  if (fact == "arch") return meta + "'architecture'";
  if (fact == "os_release") return meta + "'kernel'";
  if (fact == "cpus_online") return meta + "'cpus_online'";
  if (fact.starts_with("records[")) {
    return "SELECT value->>'" + in_brackets(fact) + "' FROM meta WHERE key = 'perf_records'";
  }
  // The corpus's notes say that perf makes this modifier up.
  return perf_total_query(replaced(fact, ":H]", "]"));
}

TEST(BinaryCorpus, PerfDataGivesItsTotals) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("perf-data")) {
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.format(), "perf.data") << name;
    EXPECT_THAT(file.losses(), testing::Not(testing::ContainsRegex("damaged|unknown type")))
        << name;
    for (const auto& [fact, value] : facts) {
      EXPECT_EQ(file.answer(perf_data_query(fact)), value) << name << " " << fact;
    }
    expect_time_adds_up(file, name);
  }
}

std::string ctf_query(const std::string& fact) {
  if (fact == "events") return "SELECT count(*) FROM events";
  if (fact == "distinct_event_names") return "SELECT count(DISTINCT name) FROM events";
  if (fact == "cpus_with_events") return "SELECT count(DISTINCT cpu) FROM events";
  if (fact.ends_with("_timestamp_s")) {
    return std::string(
               "SELECT printf('%d.%09d', ns // 1000000000, ns % 1000000000) FROM (SELECT ") +
           (fact.starts_with("first") ? "min" : "max") +
           "(ts) + (SELECT value::BIGINT FROM meta WHERE key IN ('start_realtime_ns', "
           "'start_monotonic_ns') ORDER BY key DESC LIMIT 1) AS ns FROM events)";
  }
  return "SELECT count(*) FROM events WHERE concat_ws(':', nullif(subsystem, ''), name) GLOB '" +
         in_brackets(fact) + "'";
}

TEST(BinaryCorpus, CtfGivesItsTotals) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("ctf")) {
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.format(), "CTF") << name;
    EXPECT_GT(file.number("SELECT count(*) FROM waits"), 0) << name;
    EXPECT_EQ(file.losses().find("steps back") != std::string::npos,
              name.ends_with("backwards-time"))
        << name;
    for (const auto& [fact, value] : facts) {
      EXPECT_EQ(file.answer(ctf_query(fact)), value) << name << " " << fact;
    }
    expect_time_adds_up(file, name);
  }
}

}  // namespace
}  // namespace dwell::test
