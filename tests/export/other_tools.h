// Other people's readers of what dwell exports. Each throws if its tool fails.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/process.h"

namespace dwell::test {

// Why the tool cannot be run, or nothing.
std::string lack_of_pprof();
std::string lack_of_protoc();
std::string lack_of_duckdb();

#define DWELL_SKIP_FOR(lack) \
  if (const std::string reason = (lack); !reason.empty()) GTEST_SKIP() << reason

// The output of `go tool pprof`.
std::string go_pprof(const Words& arguments);

// The answer of DuckDB's own program, in `folder`: columns are joined by | and rows by newlines.
std::string duckdb_answer(const std::string& folder, const std::string& query);

// A protobuf message, as protoc prints it.
struct Decoded {
  std::string name;
  std::string value;  // Without quotes. Empty for a message.
  std::vector<Decoded> fields;

  // Those with this name, at any depth.
  std::vector<const Decoded*> all(const std::string& wanted) const;
  // The first of its own fields with this name, or an empty one.
  const Decoded& operator[](const std::string& wanted) const;
  std::int64_t number() const { return value.empty() ? 0 : std::stoll(value); }
};

// Also throws if the trace has a field that Perfetto's definitions lack.
Decoded decode_perfetto(const std::string& bytes);

// The weight of each "root;...;leaf" among a trace's StackSamples of one event.
std::map<std::string, std::int64_t> perfetto_stacks(const Decoded& trace, const std::string& event);

}  // namespace dwell::test
