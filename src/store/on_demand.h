// Views and macros that are created only once a query names them.
#pragma once

#include <map>
#include <string_view>
#include <vector>

namespace dwell {

class Database;

class OnDemand {
 public:
  // Each CREATE of `sql` is at the start of a line, and uses only those before it.
  void add(std::string_view sql);

  // Creates those whose name is a word of `text`, and what they use. Throws DatabaseError.
  void create_named_in(std::string_view text, const Database& database);
  void create_all(const Database& database);

 private:
  void create(std::string_view name, const Database& database);

  std::map<std::string_view, std::string_view> waiting_;  // Statements by the name that they make.
};

}  // namespace dwell
