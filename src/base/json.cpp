#include "base/json.h"

#include <fmt/core.h>
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <utility>

#include "base/text.h"

namespace dwell {
namespace {

struct StringStream {
  using Ch = char;
  std::string text;
  void Put(char letter) { text += letter; }
  void Flush() {}
};

// JSON allows the controls U+0080 to U+009F as they are, but some terminals obey them.
std::string with_c1_escaped(std::string json) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = json.find('\xc2', at)) != std::string::npos; ++at) {
    const auto code = static_cast<unsigned char>(json[at + 1]);
    if (code >= 0xa0) continue;
    result.append(json, copied, at - copied).append(fmt::format("\\u{:04x}", code));
    copied = at + 2;
  }
  if (copied == 0) return json;
  result.append(json, copied);
  return result;
}

}  // namespace

struct JsonWriter::Impl {
  StringStream stream;
  rapidjson::Writer<StringStream> writer{stream};
};

JsonWriter::JsonWriter() : impl_(std::make_unique<Impl>()) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object() {
  impl_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  impl_->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::begin_array() {
  impl_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  impl_->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) { return value(name); }

JsonWriter& JsonWriter::null() { return verbatim("null"); }

JsonWriter& JsonWriter::value(std::string_view text) {
  const std::string valid = valid_utf8(text);
  impl_->writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  return *this;
}

JsonWriter& JsonWriter::value(bool truth) { return verbatim(truth ? "true" : "false"); }

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  impl_->writer.Double(number);
  return *this;
}

JsonWriter& JsonWriter::verbatim(std::string_view json) {
  // RawValue() would only add the separator and copy the bytes one by one.
  impl_->writer.RawValue("", 0, rapidjson::kNumberType);
  impl_->stream.text += json;
  return *this;
}

JsonWriter& JsonWriter::embed(std::string_view json) {
  const std::string text = valid_utf8(json);
  rapidjson::StringStream source(text.c_str());
  rapidjson::BaseReaderHandler<> ignore;
  const bool valid =
      !rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(source, ignore).IsError();
  return valid && source.Tell() == text.size() ? verbatim(text) : value(text);
}

std::string JsonWriter::take() {
  if (impl_->writer.IsComplete()) {
    impl_->stream.Put('\n');
    impl_->writer.Reset(impl_->stream);
  }
  return with_c1_escaped(std::exchange(impl_->stream.text, {}));
}

}  // namespace dwell
