#include "render/pprof.h"

#include <fmt/core.h>
#include <rapidjson/document.h>

#include <protozero/pbf_writer.hpp>
#include <utility>

#include "analysis/code_tables.h"
#include "analysis/overview.h"
#include "model/pprof_fields.h"
#include "render/gzip_stream.h"
#include "store/each_row.h"

namespace dwell {
namespace {

using protozero::pbf_writer;
using namespace pprof;

enum SampleColumn : std::uint8_t { kPath, kThread, kPid, kTid, kState, kLabels, kFirstValue };

std::string samples_query(const std::vector<SampledEvent>& events) {
  std::string values;
  std::string any = "false";
  for (const SampledEvent& event : events) {
    values += fmt::format(", sum(weight) FILTER ({})::BIGINT", event.condition());
    any += " OR " + event.condition();
  }
  return fmt::format(R"(
      SELECT path_id, name, pid, threads.tid, state, labels::VARCHAR {}
      FROM samples JOIN threads USING (thread_id) WHERE {}
      GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6)",
                     values, any);
}

// A message's fields may come in any order, so each string, function and location is written just
// before its first use. Nothing is held back, and a file that is cut short keeps its names.
class PprofWriter {
 public:
  PprofWriter(const Recording& recording, const WriteBytes& write)
      : overview_(read_overview(recording)),
        code_(recording),
        written_(code_.locations().size()),
        output_(write) {
    string("");
  }

  void write_header(const std::vector<SampledEvent>& events, Nanos skipped, Nanos duration) {
    for (const SampledEvent& event : events) write_type(profile::kSampleType, event);
    pbf_writer fields(samples_);
    fields.add_uint64(profile::kDefaultSampleType, string(events.front().name));
    Nanos start = overview_.number("start_realtime_ns");
    if (start > 0 && !__builtin_add_overflow(start, skipped, &start)) {
      fields.add_int64(profile::kTimeNanos, start);
    }
    if (duration > 0) fields.add_int64(profile::kDurationNanos, duration);
    if (const auto rate = overview_.number("frequency"); rate > 0 && events.front().is_wall()) {
      write_type(profile::kPeriodType, events.front());
      fields.add_int64(profile::kPeriod, kSecond / rate);
    }
    if (const std::string target = overview_.text("target"); !target.empty()) {
      fields.add_uint64(profile::kComment, string(target));
    }
    for (std::size_t i = 0; i < code_.modules().size(); ++i) write_mapping(i);
  }

  void write_sample(const Result& rows, std::size_t row) {
    constexpr std::size_t kPieceSize = 1 << 16;
    const CodeTables::Path& path = code_.path(rows.integer(row, kPath));
    std::vector<std::uint64_t> locations;
    for (auto at = path.rbegin(); at != path.rend(); ++at) locations.push_back(location_id(*at));
    std::vector<std::int64_t> values;
    for (std::size_t column = kFirstValue; column < rows.columns(); ++column) {
      values.push_back(rows.integer(row, column));
    }
    {
      pbf_writer fields(samples_);
      pbf_writer message(fields, profile::kSample);
      message.add_packed_uint64(sample::kLocationId, locations.begin(), locations.end());
      message.add_packed_int64(sample::kValue, values.begin(), values.end());
      write_labels(message, rows, row);
    }
    if (samples_.size() + strings_.size() >= kPieceSize) flush();
  }

  void finish() {
    flush();
    output_.finish();
  }

 private:
  void flush() {
    output_.write(std::exchange(strings_, {}));
    output_.write(std::exchange(samples_, {}));
  }

  std::uint64_t string(std::string_view text) {
    return string_numbers_.of(text, [&](std::uint64_t /*number*/) {
      pbf_writer(strings_).add_string(profile::kStringTable, std::string(text));
    }) - 1;
  }

  void write_type(std::uint32_t field, const SampledEvent& event) {
    pbf_writer fields(samples_);
    pbf_writer message(fields, field);
    message.add_uint64(value_type::kType, string(event.name));
    message.add_uint64(value_type::kUnit, string(event.unit.name));
  }

  // Addresses count from each module's own zero, so every mapping starts there.
  void write_mapping(std::size_t index) {
    const CodeTables::Module& module = code_.modules()[index];
    pbf_writer fields(samples_);
    pbf_writer message(fields, profile::kMapping);
    message.add_uint64(mapping::kId, index + 1);
    message.add_uint64(mapping::kMemoryLimit, module.end);
    message.add_uint64(mapping::kFilename,
                       string(module.path == "[kernel]" ? "[kernel.kallsyms]" : module.path));
    message.add_uint64(mapping::kBuildId, string(module.build_id));
    // Without these, pprof would name the frames again from whatever file has that path now.
    for (const std::uint32_t flag : {mapping::kHasFunctions, mapping::kHasFilenames,
                                     mapping::kHasLineNumbers, mapping::kHasInlineFrames}) {
      message.add_bool(flag, true);
    }
  }

  // It gets no system name: pprof shortens a name that equals that.
  std::uint64_t function_id(const CodeTables::Frame& frame) {
    const std::pair name_and_file(string(frame.name), string(frame.file));
    return functions_.of(name_and_file, [&](std::uint64_t id) {
      pbf_writer fields(samples_);
      pbf_writer message(fields, profile::kFunction);
      message.add_uint64(function::kId, id);
      message.add_uint64(function::kName, name_and_file.first);
      message.add_uint64(function::kFilename, name_and_file.second);
    });
  }

  std::uint64_t location_id(std::size_t index) {
    if (written_[index]) return index + 1;
    written_[index] = true;
    const CodeTables::Location& place = code_.locations()[index];
    std::string bytes;
    pbf_writer message(bytes);
    message.add_uint64(location::kId, index + 1);
    if (place.module) message.add_uint64(location::kMappingId, *place.module + 1);
    message.add_uint64(location::kAddress, place.address);
    for (auto frame = place.frames.rbegin(); frame != place.frames.rend(); ++frame) {
      pbf_writer entry(message, location::kLine);
      entry.add_uint64(line::kFunctionId, function_id(*frame));
      entry.add_int64(line::kLine, frame->line);
    }
    pbf_writer(samples_).add_message(profile::kLocation, bytes);
    return index + 1;
  }

  void write_label(pbf_writer& message, std::string_view key, std::string_view text) {
    if (text.empty()) return;
    pbf_writer entry(message, sample::kLabel);
    entry.add_uint64(label::kKey, string(key));
    entry.add_uint64(label::kStr, string(text));
  }

  void write_label(pbf_writer& message, std::string_view key, std::int64_t number) {
    pbf_writer entry(message, sample::kLabel);
    entry.add_uint64(label::kKey, string(key));
    entry.add_int64(label::kNum, number);
    entry.add_uint64(label::kNumUnit, string(overview_.text("label_unit:" + std::string(key))));
  }

  void write_label(pbf_writer& message, std::string_view key, const rapidjson::Value& value) {
    if (value.IsInt64()) write_label(message, key, value.GetInt64());
    if (value.IsString()) write_label(message, key, text_of(value));
  }

  static std::string_view text_of(const rapidjson::Value& value) {
    return {value.GetString(), value.GetStringLength()};
  }

  void write_labels(pbf_writer& message, const Result& rows, std::size_t row) {
    write_label(message, "thread", rows.text(row, kThread));
    if (const auto pid = rows.integer(row, kPid)) write_label(message, "pid", pid);
    if (const auto tid = rows.integer(row, kTid)) write_label(message, "tid", tid);
    write_label(message, "state", rows.text(row, kState));

    const std::string_view json = rows.text(row, kLabels);
    if (json.empty()) return;
    rapidjson::Document labels;
    labels.Parse<rapidjson::kParseIterativeFlag>(json.data(), json.size());
    if (!labels.IsObject()) return;
    for (const auto& [key, value] : labels.GetObject()) {
      write_label(message, text_of(key), value);
      if (!value.IsArray()) continue;
      for (const auto& item : value.GetArray()) write_label(message, text_of(key), item);
    }
  }

  Overview overview_;
  CodeTables code_;
  std::vector<bool> written_;  // By location.
  Numbering<std::string> string_numbers_;
  Numbering<std::pair<std::uint64_t, std::uint64_t>> functions_;
  std::string strings_;
  std::string samples_;  // And all else but strings, which are found in the midst of a message.
  GzipStream output_;
};

}  // namespace

void write_pprof(const Recording& recording, const Selection& selection, const WriteBytes& write) {
  const std::vector<SampledEvent> events = exported_events(recording, selection);
  const auto [from, to] = selected_time(recording, selection);
  PprofWriter writer(recording, write);
  writer.write_header(events, from, to - from);
  for_each_row(recording, samples_query(events),
               [&](const Result& rows, std::size_t row) { writer.write_sample(rows, row); });
  writer.finish();
}

}  // namespace dwell
