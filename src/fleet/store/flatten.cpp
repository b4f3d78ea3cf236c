#include "fleet/store/flatten.h"

#include <zstd.h>

#include <array>
#include <functional>

#include "base/ids.h"
#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"

namespace dwell::fleet {
namespace {

using upload::hash_of;

std::string finished(JsonWriter& json) {
  std::string text = json.take();
  text.pop_back();  // The newline.
  return text;
}

std::string flight_text(const std::string& bytes) {
  std::vector<std::byte> packed(ZSTD_compressBound(bytes.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 3));
  return to_hex(packed);
}

class Flattener {
 public:
  explicit Flattener(const upload::Upload& upload)
      : upload_(upload),
        salt_(hash_of(upload.labels)),
        host_(text(upload.labels.at(upload::kHostLabel))) {
    std::vector<Hash> frames;
    frames.reserve(upload.frames.size());
    for (const upload::StackFrame& frame : upload.frames) frames.push_back(hash_of(frame));
    std::vector<Hash> list;
    for (const upload::Stack& stack : upload.stacks) {
      list.clear();
      for (const std::uint32_t frame : stack) list.push_back(frames[frame]);
      stacks_.push_back(hash_of(list));
      define(stacks_.back(), [this, &stack] { return stack_text(stack); });
    }
  }

  UploadRows flatten(Written& written, Nanos now) {
    for (const upload::Series& series : upload_.series) add(series);
    const Hash whole = upload_.losses.empty() ? Hash{} : series_of({});
    for (const upload::LossCount& loss : upload_.losses) {
      if (loss.cause.empty()) continue;
      rows_.watches.push_back({.start = upload_.start,
                               .series = whole,
                               .host = host_,
                               .stack = text(loss.cause),
                               .weight = static_cast<std::int64_t>(loss.count)});
    }
    for (const upload::Flight& flight : upload_.flights) {
      rows_.flights.push_back(
          {wait_id(flight.wait_id), host_, upload_.start, upload_.dur, flight_text(flight.bytes)});
    }
    const std::vector<bool> known = written.has(defined_, now);
    for (std::size_t i = 0; i < defined_.size(); ++i) {
      if (!known[i]) definitions_[i]();
    }
    return std::move(rows_);
  }

 private:
  template <class Spell>
  void define(Hash hash, Spell spell) {
    if (!seen_.insert(hash).second) return;
    defined_.push_back(hash);
    definitions_.emplace_back([this, hash, spell] { rows_.texts.push_back({hash, spell()}); });
  }

  // `content` is part of the upload.
  Hash text(const std::string& content) {
    const Hash hash = hash_of(content);
    if (hash != Hash{}) define(hash, [&content] { return content; });
    return hash;
  }

  std::string stack_text(const upload::Stack& stack) const {
    JsonWriter json;
    json.begin_array();
    for (const std::uint32_t number : stack) {
      const auto& [name, build_id, address] = upload_.frames[number];
      if (build_id.empty()) {
        json.value(name);
      } else {
        json.begin_array().value(name).value(build_id).value(address).end_array();
      }
    }
    return finished(json.end_array());
  }

  Hash wait_id(std::uint64_t given) const {
    return hash_of(std::array{salt_, static_cast<Hash>(given)});
  }

  // All labels but the host, which has a column of its own, so that like hosts share a series.
  Hash series_of(const upload::Labels& own) {
    std::vector<Hash> parts;
    const auto add_label = [&](const std::string& key, const std::string& value) {
      if (!value.empty() && key != upload::kHostLabel)
        parts.insert(parts.end(), {text(key), text(value)});
    };
    for (const auto& [key, value] : upload_.labels) {
      if (!own.contains(key)) add_label(key, value);
    }
    for (const auto& [key, value] : own) add_label(key, value);
    const Hash series = hash_of(parts);
    if (!seen_.insert(series).second) return series;
    defined_.push_back(series);
    definitions_.emplace_back([this, series, parts] {
      for (std::size_t i = 0; i < parts.size(); i += 2) {
        rows_.labels.push_back({parts[i], parts[i + 1], series});
      }
    });
    return series;
  }

  void add(const upload::Series& series) {
    JsonWriter json;
    std::string event =
        finished(json.begin_array().value(series.event).value(series.unit).end_array());
    const SumRow common{upload_.start, hash_of(event), series_of(series.labels), host_};
    define(common.event, [event] { return event; });
    SumRow& watch = rows_.watches.emplace_back(common);
    watch.weight = series.observed;
    watch.longest = upload_.dur;
    for (const upload::StackSum& sum : series.sums) add(sum, common);
    for (const upload::LongWait& wait : series.long_waits) {
      rows_.long_waits.push_back(
          {wait_id(wait.id), wait.ts, wait.dur, common.series, host_, stacks_[wait.stack],
           static_cast<std::int8_t>(wait.state), static_cast<std::int8_t>(wait.ended),
           static_cast<std::int8_t>(wait.state == State::sleeping &&
                                    wait.syscall.find("nanosleep") != std::string::npos),
           wait.pid, wait.tid, text(wait.thread), text(wait.syscall),
           wait.waker_kind ? static_cast<std::int8_t>(*wait.waker_kind) : kNoWaker, wait.waker_tid,
           text(wait.waker_thread), wait.waker_stack ? stacks_[*wait.waker_stack] : Hash{},
           static_cast<std::int8_t>(wait.maybe_idle)});
    }
  }

  void add(const upload::StackSum& sum, SumRow row) {
    row.stack = stacks_[sum.stack];
    row.state = static_cast<std::int8_t>(sum.state);
    row.for_work = static_cast<std::int8_t>(sum.for_work);
    row.weight = sum.weight;
    if (sum.bands.empty()) rows_.sums.push_back(row);
    for (const upload::Band& band : sum.bands) {
      row.bucket = static_cast<std::int8_t>(band.bucket);
      row.weight = band.weight;
      row.waits = band.count;
      row.longest = &band == &sum.bands.back() ? sum.longest : 0;
      rows_.sums.push_back(row);
    }
  }

  const upload::Upload& upload_;
  UploadRows rows_;
  // Hashes that the rows use, and for each what adds the rows that say what it stands for.
  std::unordered_set<Hash> seen_;
  std::vector<Hash> defined_;
  std::vector<std::function<void()>> definitions_;
  Hash salt_;
  Hash host_;
  std::vector<Hash> stacks_;
};

}  // namespace

std::vector<bool> Written::has(std::span<const Hash> hashes, Nanos now) {
  constexpr Nanos kLongest = 72 * kHour;
  constexpr std::size_t kMost = 4'000'000;
  const std::lock_guard lock(mutex_);
  if (now - since_ > kLongest || hashes_.size() > kMost) {
    hashes_.clear();
    since_ = now;
  }
  std::vector<bool> known;
  known.reserve(hashes.size());
  for (const Hash hash : hashes) known.push_back(hashes_.contains(hash));
  return known;
}

void Written::add(const UploadRows& rows) {
  const std::lock_guard lock(mutex_);
  for (const TextRow& row : rows.texts) hashes_.insert(row.hash);
  for (const LabelRow& row : rows.labels) hashes_.insert(row.series);
}

UploadRows flatten(const Accepted& accepted, Written& written, Nanos now) {
  UploadRows rows = Flattener(accepted.upload).flatten(written, now);
  rows.receipts.push_back({accepted.sent, static_cast<std::int64_t>(accepted.id.high),
                           static_cast<std::int64_t>(accepted.id.low), accepted.upload.start});
  return rows;
}

std::vector<upload::StackFrame> frames_in(std::string_view text) {
  std::vector<upload::StackFrame> frames;
  const std::optional<Json> json = Json::parse(text);
  for (const Json& item : json ? json->items() : std::vector<Json>()) {
    const std::vector<std::string> parts = item.texts();
    if (parts.size() == 3) {
      frames.push_back({parts[0], parts[1], parse_integer<std::uint64_t>(parts[2]).value_or(0)});
    } else {
      frames.push_back({std::string(item.text())});
    }
  }
  return frames;
}

std::string flight_in(std::string_view text) {
  std::vector<std::uint8_t> packed;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    packed.push_back(parse_integer<std::uint8_t>(text.substr(0, 2), 16).value_or(0));
  }
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string bytes(size <= upload::UploadLimits().unpacked_bytes ? size : 0, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) {
    throw Error("that flight recording is damaged in the store");
  }
  return bytes;
}

}  // namespace dwell::fleet
