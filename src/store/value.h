// A value of any SQL type, for code that prints the answer to a user's query.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dwell {

struct Value {
  enum class Kind : std::uint8_t {
    null,
    boolean,
    number,
    text,  // Also dates, blobs and the like, as DuckDB spells them.
    json,
    list,
    record,  // A struct. An unnamed one has empty keys.
    map,
  };

  Kind kind = Kind::null;
  std::string text;  // Of all but the last three kinds. A number may be "nan", "inf" or "-inf".
  std::vector<Value> items;
  std::vector<std::string> keys;  // One for each item of a record or a map.
};

inline bool is_tuple(const Value& value) {
  return value.kind == Value::Kind::record && !value.keys.empty() && value.keys[0].empty();
}

// What a cast to VARCHAR gives, and "NULL" for NULL.
std::string to_text(const Value& value);

}  // namespace dwell
