// Writes JSON as it goes, without building a tree.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace dwell {

//   JsonWriter json;
//   json.begin_object().field("ns", 12).key("frames").begin_array().value("main").end_array();
//   write_stdout(json.end_object().take());
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name);

  JsonWriter& null();
  JsonWriter& value(std::string_view text);  // It need not be valid UTF-8.
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool truth);
  JsonWriter& value(double number);  // JSON has no NaN or infinity: they become null.
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    return verbatim(std::to_string(number));
  }
  template <class Value>
  JsonWriter& value(const std::optional<Value>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  // A value that is JSON already.
  JsonWriter& verbatim(std::string_view json);
  // The same for text that may not be: then it becomes a string.
  JsonWriter& embed(std::string_view json);

  template <class Value>
  JsonWriter& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

  // The text since the last call, so that a long document can be passed on in pieces. A finished
  // document ends in a newline, and another may follow it.
  std::string take();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
