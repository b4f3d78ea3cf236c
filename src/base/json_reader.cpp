#include "base/json_reader.h"

#include <rapidjson/document.h>

#include "base/text.h"

namespace dwell {
namespace {

const rapidjson::Value& value_at(const void* address) {
  static const rapidjson::Value null;
  return address != nullptr ? *static_cast<const rapidjson::Value*>(address) : null;
}

}  // namespace

std::optional<Json> Json::parse(std::string_view text) {
  auto document = std::make_shared<rapidjson::Document>();
  document->Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag>(
      text.data(), text.size());
  if (document->HasParseError()) return std::nullopt;
  const rapidjson::Value* root = document.get();
  return Json(std::move(document), root);
}

Json Json::operator[](std::string_view key) const {
  if (value_at(value_).IsObject()) {
    for (const auto& [name, member] : value_at(value_).GetObject()) {
      if (std::string_view(name.GetString(), name.GetStringLength()) == key) {
        return {document_, &member};
      }
    }
  }
  return {document_, nullptr};
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (!value_at(value_).IsArray()) return items;
  items.reserve(value_at(value_).Size());
  for (const rapidjson::Value& item : value_at(value_).GetArray())
    items.push_back({document_, &item});
  return items;
}

bool Json::is_null() const { return value_at(value_).IsNull(); }
bool Json::truth() const { return value_at(value_).IsTrue(); }

std::string_view Json::text() const {
  const rapidjson::Value& value = value_at(value_);
  return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : "";
}

std::int64_t Json::integer() const { return parse_integer<std::int64_t>(text()).value_or(0); }

double Json::real() const {
  double number = 0;
  std::from_chars(text().data(), text().data() + text().size(), number);
  return number;
}

std::vector<std::string> Json::texts() const {
  std::vector<std::string> texts;
  for (const Json& item : items()) texts.emplace_back(item.text());
  return texts;
}

}  // namespace dwell
