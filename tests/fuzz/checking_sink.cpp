#include "fuzz/checking_sink.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/error.h"

namespace dwell::test {
namespace {

// The sanitizer checks all that memcpy reads, and does not see into the library's hash.
template <class Range>
void touch(const Range& range) {
  static std::array<char, 4096> copy;
  char* volatile to = copy.data();
  for (auto bytes = std::as_bytes(std::span(range.data(), range.size())); !bytes.empty();) {
    const std::size_t size = std::min(bytes.size(), copy.size());
    std::memcpy(to, bytes.data(), size);
    bytes = bytes.subspan(size);
  }
}

// DuckDB is given the text unchecked, and a query fails later if it is not JSON.
bool is_json_object(std::string_view text) {
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag |
                              rapidjson::kParseValidateEncodingFlag |
                              rapidjson::kParseNumbersAsStringsFlag;
  if (!text.starts_with('{')) return false;
  rapidjson::MemoryStream stream(text.data(), text.size());
  rapidjson::BaseReaderHandler<> ignore;
  return !rapidjson::Reader().Parse<kFlags>(stream, ignore).IsError() &&
         stream.Tell() == text.size();
}

std::size_t hash_of(const NamedFrame& frame) {
  return std::hash<std::string>{}(frame.name + frame.module + frame.build_id + frame.file);
}

bool is_state(State state) { return state <= kStates.back(); }

}  // namespace

void CheckingSink::begin(Nanos ts) {
  DWELL_CHECK(!start_);
  start_ = ts;
}

// The pipeline subtracts the start from a time, and adds a duration to it.
void CheckingSink::check_time(Nanos ts, Nanos dur) const {
  DWELL_CHECK(start_.has_value());
  Nanos result = 0;
  DWELL_CHECK(!__builtin_add_overflow(ts, dur, &result));
  DWELL_CHECK(!__builtin_sub_overflow(result, *start_, &result));
}

void CheckingSink::check_stack(const RawStack& stack) {
  if (stack.key != 0 && stack.repeated) return;
  touch(stack.user_bytes);
  touch(stack.user_addresses);
  touch(stack.kernel_addresses);
  touch(stack.kernel_function);
  touch(stack.placeholder);
  for (const NamedFrame* frame : stack.named) {
    DWELL_CHECK(frame != nullptr);
    if (!frames_.contains(frame)) frames_[frame] = hash_of(*frame);
  }
}

void CheckingSink::finish(Nanos ts) const {
  if (start_) check_time(ts);
  for (const auto& [frame, hash] : frames_) DWELL_CHECK(hash_of(*frame) == hash);
}

void CheckingSink::fact(std::string_view key, std::string_view value) {
  touch(key);
  touch(value);
}

void CheckingSink::on(const Mapping& event) {
  touch(event.path);
  touch(event.build_id);
}

void CheckingSink::on(const ThreadStart& event) {
  check_time(event.ts);
  touch(event.name);
}

void CheckingSink::on(const ThreadName& event) { touch(event.name); }

void CheckingSink::on(const ThreadTimes& event) {
  check_time(event.ts);
  check_time(*start_, event.totals.total());
}

void CheckingSink::on(const Sample& event) {
  ++rows_;
  check_time(event.ts);
  check_stack(event.stack);
  touch(event.event);
  DWELL_CHECK(is_state(event.state));
  DWELL_CHECK(event.labels.empty() || is_json_object(event.labels));
}

void CheckingSink::on(const Wait& event) {
  ++rows_;
  check_time(event.ts, event.dur);
  check_stack(event.stack);
  DWELL_CHECK(is_state(event.state));
  if (event.waker) check_stack(event.waker->stack);
}

void CheckingSink::on(const Loss& event) { DWELL_CHECK(!event.cause.empty()); }

void CheckingSink::on(const trace::Event& event) {
  ++rows_;
  check_time(event.ts);
  DWELL_CHECK(event.cpu <= trace::kNoCpu);
  if (const auto* body = std::get_if<trace::Affinity>(&event.body)) touch(body->mask);
  if (const auto* body = std::get_if<trace::Interrupt>(&event.body)) touch(body->name);
  if (const auto* body = std::get_if<trace::BlockRequest>(&event.body)) touch(body->op);
}

void CheckingSink::on(const trace::CallStack& event) {
  check_time(event.ts, event.dur);
  check_stack(event.stack);
}

void CheckingSink::on(const trace::Hit& event) {
  ++rows_;
  check_time(event.ts);
  touch(event.subsystem);
  touch(event.name);
  DWELL_CHECK(is_json_object(event.fields));
}

void CheckingSink::on(const trace::Device& event) {
  touch(event.name);
  touch(event.blind_because);
}

}  // namespace dwell::test
