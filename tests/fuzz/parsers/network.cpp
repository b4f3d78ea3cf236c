// What comes over the network: uploads, URLs with their forms, and JSON.
#include <zstd.h>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "fuzz/parsers/parsers.h"
#include "http/client.h"
#include "upload/codec.h"

namespace dwell::test {
namespace {

// Small, so that inputs reach them.
constexpr upload::UploadLimits kLimits{
    .unpacked_bytes = 1 << 20, .stack_depth = 64, .labels = 4, .label_bytes = 64};

std::string compressed(std::string_view message) {
  std::string body(ZSTD_compressBound(message.size()), '\0');
  body.resize(ZSTD_compress(body.data(), body.size(), message.data(), message.size(), 1));
  return body;
}

std::string message_in(const std::string& body) {
  std::string message(ZSTD_getFrameContentSize(body.data(), body.size()), '\0');
  ZSTD_decompress(message.data(), message.size(), body.data(), body.size());
  return message;
}

// The stores index by these without a look.
void check_references(const upload::Upload& upload) {
  for (const upload::Stack& stack : upload.stacks) {
    for (const std::uint32_t frame : stack) DWELL_CHECK(frame < upload.frames.size());
  }
  for (const upload::Series& series : upload.series) {
    for (const upload::StackSum& sum : series.sums) DWELL_CHECK(sum.stack < upload.stacks.size());
    for (const upload::LongWait& wait : series.long_waits) {
      DWELL_CHECK(std::max(wait.stack, wait.waker_stack.value_or(0)) < upload.stacks.size());
      DWELL_CHECK(wait.ts >= 0 && wait.dur >= 0 && wait.dur <= INT64_MAX - wait.ts);
    }
  }
}

std::size_t take_upload(std::string_view body) {
  upload::Upload taken;
  try {
    taken = upload::decode(body, kLimits).upload;
  } catch (const upload::Refusal&) {
    return 0;
  }
  check_references(taken);
  for (const upload::StackFrame& frame : taken.frames) {
    DWELL_CHECK(valid_utf8(frame.name) == frame.name);
  }
  return taken.series.size();
}

// Mutations of a body would only ever reach zstd, so the input is also tried as the message.
std::size_t run_upload(std::string_view input) {
  return take_upload(input) + take_upload(compressed(input));
}

upload::Upload some_upload() {
  const upload::LongWait wait{.id = 1,
                              .ts = 2,
                              .dur = 3,
                              .pid = 4,
                              .tid = 5,
                              .thread = "worker",
                              .syscall = "futex",
                              .stack = 1,
                              .waker_kind = WakerKind::thread,
                              .waker_tid = 6,
                              .waker_thread = "main",
                              .waker_stack = 0};
  return {.labels = {{"host", "a"}},
          .start = kSecond,
          .dur = kSecond,
          .origin = "run",
          .frames = {{"main"}, {"app+0x10", "ab12", 0x10}},
          .stacks = {{0}, {0, 1}},
          .series = {{.labels = {{"executable", "app"}},
                      .observed = kSecond,
                      .sums = {{1, State::sleeping, true, 30, {{3, 1.5, 10}, {9, 2, 20}}, 11}},
                      .long_waits = {wait}}},
          .losses = {{"full", 2}},
          .flights = {{1, "bytes"}}};
}

// Returns 0 if it is refused.
template <class Parse>
std::size_t unless_refused(const Parse& parse) {
  try {
    parse();
    return 1;
  } catch (const UsageError&) {
    return 0;
  }
}

std::size_t run_url(std::string_view input) {
  FormFields fields;
  const std::size_t understood = unless_refused([&] { Url::parse(input, "--server"); }) +
                                 unless_refused([&] { parse_listen_address(input); });
  unless_refused([&] { add_form_fields(input, fields); });
  FormFields again;
  add_form_fields(form_encoded(fields), again);
  DWELL_CHECK(again == fields);
  return understood + (fields.size() > 1 ? 1 : 0);
}

std::size_t run_json(std::string_view input) {
  JsonWriter writer;
  writer.begin_array().value(input).embed(input).end_array();
  DWELL_CHECK(Json::parse(writer.take()).has_value());
  const std::optional<Json> json = Json::parse(input);
  if (!json) return 0;
  for (const Json& item : (*json)["rows"].items()) {
    item.integer();
    item.real();
    item.texts();
  }
  return 1;
}

}  // namespace

FuzzedParser upload_parser() {
  const std::string body = upload::encode(some_upload());
  return {run_upload, {body, message_in(body)}};
}

FuzzedParser url_parser() {
  return {run_url, {"https://user:p%40ss@[::1]:8443/fleet/", "127.0.0.1:80", "a=1&b=x%20y+z&c"}};
}

FuzzedParser json_parser() {
  return {run_json, {R"({"rows":[1,-2.5e3,["a","\u00e9\ud83d\ude00"],null,true],"more":false})"}};
}

}  // namespace dwell::test
