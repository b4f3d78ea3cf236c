// Reads a JSON document. Whatever is absent or of another type reads as empty, zero or false.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

// A value within a document, which it keeps alive.
class Json {
 public:
  static std::optional<Json> parse(std::string_view text);

  Json operator[](std::string_view key) const;
  std::vector<Json> items() const;

  bool is_null() const;
  bool truth() const;
  // Of a number too, as it was written, however many digits it has.
  std::string_view text() const;
  std::int64_t integer() const;
  double real() const;
  std::vector<std::string> texts() const;

 private:
  Json(std::shared_ptr<const void> document, const void* value)
      : document_(std::move(document)), value_(value) {}

  std::shared_ptr<const void> document_;
  const void* value_;  // A rapidjson::Value, whose header is heavy.
};

}  // namespace dwell
