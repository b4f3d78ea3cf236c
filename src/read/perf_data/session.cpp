#include "read/perf_data/session.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include "base/json.h"
#include "read/perf_data/off_cpu.h"
#include "read/perf_data/record_types.h"

namespace dwell::perf {
namespace {

constexpr std::string_view kDamaged = "records that are damaged";
// The year 2116 on the wall clock. Differences of earlier times cannot overflow.

}  // namespace

FileSession::FileSession(Import& import, Description& description)
    : import_(import),
      description_(description),
      replay_(import, description, stacks_),
      order_([this](const TimeOrder::Held& held, bool must) { return deliver(held, must); }) {}

void FileSession::add(Input& input, RecordStream stream) {
  all_bytes_ += stream.remaining();
  parts_.push_back({input, std::move(stream)});
}

// The one that lags, so that the parts stay abreast.
std::optional<std::uint32_t> FileSession::next_part() const {
  std::optional<std::uint32_t> next;
  for (std::uint32_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].ended && (!next || parts_[i].newest < parts_[*next].newest)) next = i;
  }
  return next;
}

Nanos FileSession::run() {
  constexpr int kRecordsPerTurn = 16;
  while (const std::optional<std::uint32_t> index = next_part()) {
    Part& part = parts_[*index];
    for (int i = 0; i < kRecordsPerTurn && !part.ended; ++i) {
      const std::optional<StreamRecord> record = part.stream.next();
      part.ended = !record;
      if (record) take(*index, *record);
    }
  }
  order_.finish();
  state_counts();
  return replay_.finish();
}

// The limit is for all the parts together, and for any compression around them too.
void FileSession::count_unpacked(std::size_t bytes) {
  // The 64 KB stacks of a busy loop do shrink over 2,000 times, and cost little more than small
  // ones.
  constexpr std::size_t kMostCounted = 4096;
  constexpr int kCheckEveryBits = 20;
  const std::uint64_t before = unpacked_bytes_;
  unpacked_bytes_ += std::min(bytes, kMostCounted);
  if (before >> kCheckEveryBits == unpacked_bytes_ >> kCheckEveryBits) return;
  std::uint64_t stored = 0;
  for (const Part& part : parts_) stored += part.input.stored_size();
  limit_expansion(parts_.front().input.name(), stored, unpacked_bytes_,
                  "convert it with perf script");
}

void FileSession::take(std::uint32_t part, const StreamRecord& record) {
  const RecordStream& stream = parts_[part].stream;
  const std::uint32_t type = record.header.type;
  step(record.bytes.size());
  if (record.unpacked) count_unpacked(record.bytes.size());
  // There may be no end of unknown types, and the first place tells which this one was.
  if (record_type_name(type).empty()) {
    import_.problems().count(
        "records of an unknown type",
        [&] { return fmt::format("{} (type {})", stream.place(stream.offset()), type); },
        "update dwell, or convert the file with perf script");
    return;
  }
  ++counts_[type];
  if (type < kAttrRecord) {
    hold(part, record);
  } else if (type == kFinishedRoundRecord) {
    if (parts_.size() == 1) order_.end_round();  // Each part has rounds of its own.
  } else if (type == kAuxTraceRecord) {
    complain(stream, stream.offset(), "pieces of a hardware trace, which dwell does not decode",
             "perf inject --itrace=i100usg --strip -i perf.data -o samples.data");
  } else {
    take_description(stream, record);
  }
}

void FileSession::take_description(const RecordStream& stream, const StreamRecord& record) {
  constexpr std::size_t kLargestJoined = 64 << 20;
  bool sound = true;
  if (record.header.type == kSplitRecord) {
    const Bytes piece = record.bytes.subspan(RecordHeader::kSize);
    if (joined_.size() < kLargestJoined) joined_.insert(joined_.end(), piece.begin(), piece.end());
  } else if (record.header.type == kSplitEndRecord) {
    const std::vector<std::byte> whole = std::exchange(joined_, {});
    SwappingCursor cursor(whole, description_.swapped());
    const RecordHeader header = RecordHeader::read(cursor);
    sound = cursor.ok() && description_.add_record(header, whole, {});
  } else {
    sound = description_.add_record(record.header, record.bytes, record.payload);
  }
  if (!sound) complain(stream, stream.offset(), kDamaged, kRecordAgain);
}

void FileSession::hold(std::uint32_t index, const StreamRecord& record) {
  Part& part = parts_[index];
  FileEvent* event = description_.events().of_record(record.bytes, record.header.type);
  if (event == nullptr) {
    return complain(part.stream, part.stream.offset(),
                    "records of an event that the file does not describe", kRecordAgain);
  }
  const bool is_sample = record.header.type == PERF_RECORD_SAMPLE;
  Nanos ts = time_of(record.bytes, event->layout);
  if (is_sample && is_off_cpu_total(*event, ts)) {
    ts = kOffCpuTotalTime;
  } else if (ts < 0 || ts > kLargestTime ||
             (ts == 0 && (is_sample || !event->layout.sample_id_all))) {
    ts = part.newest;  // Without a time, it keeps its place in the file.
  } else {
    part.newest = std::max(part.newest, ts);
  }
  if (record.header.type == kDeferredChainRecord) {
    const std::optional<Record> decoded = decode(record.bytes, event->layout);
    if (decoded) stacks_.add_deferred(decoded->tid, std::get<DeferredChain>(decoded->body));
  }
  ++held_records_;
  order_.add({.ts = ts,
              .data = record.bytes.data(),
              .size = static_cast<std::uint32_t>(record.bytes.size()),
              .stream = index,
              .offset = part.stream.offset(),
              .event = event},
             record.lasting);
}

bool FileSession::deliver(const TimeOrder::Held& held, bool must) {
  FileEvent& event = *held.event;
  if (!event.settled) description_.settle(event);
  std::optional<Record> record = decode(held.bytes(), event.layout);
  if (record) {
    const auto* sample = std::get_if<CpuSample>(&record->body);
    if (!must && sample != nullptr && stacks_.awaits(event, *record, *sample)) return false;
    record->ts = held.ts;
  }
  if (!record || !replay_.on(event, *record)) {
    complain(parts_[held.stream].stream, held.offset, kDamaged, kRecordAgain);
  }
  ++delivered_records_;
  step(held.size);
  return true;
}

void FileSession::step(std::size_t bytes) {
  constexpr std::uint64_t kMostResidentBytes = 128 << 20;
  import_.step([this] { return progress(); });
  touched_bytes_ += bytes;
  if (touched_bytes_ < kMostResidentBytes) return;
  touched_bytes_ = 0;
  for (Part& part : parts_) part.input.release_pages();
}

// Reading runs ahead, by the whole file if it has no rounds, and takes little of the time.
std::optional<double> FileSession::progress() const {
  std::optional<double> read = parts_.front().input.progress();
  if (all_bytes_ > 0) {
    std::uint64_t remaining = 0;
    for (const Part& part : parts_) remaining += part.stream.remaining();
    read = 1 - static_cast<double>(remaining) / static_cast<double>(all_bytes_);
  }
  if (!read || held_records_ == 0) return read;
  return *read * static_cast<double>(delivered_records_) / static_cast<double>(held_records_);
}

void FileSession::complain(const RecordStream& stream, std::uint64_t offset, std::string_view what,
                           std::string_view remedy) {
  import_.problems().count(
      what, [&] { return stream.place(offset); }, remedy);
}

void FileSession::state_counts() {
  JsonWriter json;
  json.begin_object();
  for (const auto& [type, count] : counts_) json.field(record_type_name(type), count);
  std::string text = json.end_object().take();
  text.pop_back();  // The newline.
  import_.sink().fact("perf_records", text);
}

}  // namespace dwell::perf
