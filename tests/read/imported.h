// Imports a file or some bytes, and answers queries about the result.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "importer/importer.h"

namespace dwell::test {

// A file of tests/read/fixtures. The contract test reads every file there.
std::string fixture_path(std::string_view name);
std::string fixture_bytes(std::string_view name);

//   const Imported file = Imported::of_bytes("main;work 3\n");
//   EXPECT_EQ(file.answer("SELECT sum(weight) FROM samples"), "3");
class Imported {
 public:
  // These throw the importer's Error.
  static Imported of_file(const std::string& path, const ImportOptions& options = {});
  static Imported of_bytes(std::string_view bytes, const ImportOptions& options = {});

  const Recording& recording() const { return recording_; }
  std::string format() const;

  // Columns are joined by spaces and rows by " | ".
  std::string answer(const std::string& query) const;
  std::int64_t number(const std::string& query) const;
  // "CAUSE: COUNT" for each, joined by " | ". Empty if there are none.
  std::string losses() const;
  // The weight of each "thread;root;...;leaf", in one event or in all. A thread without a name is
  // left out.
  std::map<std::string, std::int64_t> folded(const std::string& event = "") const;

 private:
  Imported(Input input, const ImportOptions& options);
  Recording recording_;
};

}  // namespace dwell::test
