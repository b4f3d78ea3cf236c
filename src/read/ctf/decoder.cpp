#include "read/ctf/decoder.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <queue>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/temporary.h"
#include "read/ctf/graph.h"
#include "read/ctf/mending.h"
#include "read/ctf/payload.h"
#include "read/kernel/clock_steps.h"

namespace dwell::ctf {
namespace {

// One stream, read up to its next event.
struct Cursor {
  const Graph::Stream* stream = nullptr;
  std::span<const bt_message*> messages;
  Nanos ts = 0;
  std::int32_t cpu = -1;
  bool has_clock = false;
  bool packets_have_times = false;
  std::optional<Nanos> packet_edge;  // If that, and no event, was the last thing with a time.
  std::uint64_t discarded = 0;
};

class Merger {
 public:
  Merger(WireWriter& out, bool reports_cuts) : out_(out), reports_cuts_(reports_cuts) {}

  void run(std::span<const Graph::Stream> streams);

 private:
  bool advance(Cursor& cursor);
  bool refill(Cursor& cursor);
  void note(Cursor& cursor, const bt_message* message, bt_message_type type);
  void check_order(Cursor& cursor, const bt_clock_snapshot* edge);
  void describe(const bt_trace* trace, const bt_clock_class* clock);
  void report_discarded(Cursor& cursor);

  WireWriter& out_;
  bool reports_cuts_;
  PayloadWriter payloads_{out_};
  std::set<const bt_trace*> described_;
};

void Merger::describe(const bt_trace* trace, const bt_clock_class* clock) {
  if (!described_.insert(trace).second) return;
  Nanos offset = 0;
  if (clock != nullptr && bt.clock_class_cycles_to_ns_from_origin(clock, 0, &offset) != 0) {
    take_library_error();
  }
  out_.begin(Tag::environment);
  out_.put(offset).put(clock != nullptr && bt.clock_class_origin_is_unix_epoch(clock) != 0);
  for (std::uint64_t i = 0; i < bt.trace_get_environment_entry_count(trace); ++i) {
    const char* key = nullptr;
    const bt_value* value = nullptr;
    bt.trace_borrow_environment_entry_by_index_const(trace, i, &key, &value);
    if (bt.value_get_type(value) == BT_VALUE_TYPE_STRING)
      out_.text(key).text(bt.value_string_get(value));
  }
  out_.end();
}

// The reader sees where one event is before another. This is for the packets' own times.
void Merger::check_order(Cursor& cursor, const bt_clock_snapshot* edge) {
  Nanos ts = cursor.ts;
  if (edge != nullptr && bt.clock_snapshot_get_ns_from_origin(edge, &ts) != 0) take_library_error();
  if (const Nanos before = cursor.packet_edge.value_or(cursor.ts); ts < before) {
    out_.problem(kClockSteps, place_of_step(before), kClockRemedy);
  }
  cursor.packet_edge = edge != nullptr ? std::optional(ts) : std::nullopt;
}

void Merger::note(Cursor& cursor, const bt_message* message, bt_message_type type) {
  if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING) {
    const bt_stream* stream = bt.message_stream_beginning_borrow_stream_const(message);
    const bt_stream_class* kind = bt.stream_borrow_class_const(stream);
    const bt_clock_class* clock = bt.stream_class_borrow_default_clock_class_const(kind);
    cursor.has_clock = clock != nullptr;
    cursor.packets_have_times =
        bt.stream_class_packets_have_beginning_default_clock_snapshot(kind) != 0 &&
        bt.stream_class_packets_have_end_default_clock_snapshot(kind) != 0;
    describe(bt.stream_borrow_trace_const(stream), clock);
  } else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING) {
    const bt_packet* packet = bt.message_packet_beginning_borrow_packet_const(message);
    cursor.cpu = static_cast<std::int32_t>(
        integer_member(bt.packet_borrow_context_field_const(packet), "cpu_id").value_or(-1));
    if (cursor.packets_have_times) {
      check_order(cursor, bt.message_packet_beginning_borrow_default_clock_snapshot_const(message));
    }
  } else if (type == BT_MESSAGE_TYPE_PACKET_END && cursor.packets_have_times) {
    check_order(cursor, bt.message_packet_end_borrow_default_clock_snapshot_const(message));
  } else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS) {
    std::uint64_t count = 0;
    const bool known = bt.message_discarded_events_get_count(message, &count) ==
                       BT_PROPERTY_AVAILABILITY_AVAILABLE;
    cursor.discarded += known ? count : 1;
  } else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS) {
    ++cursor.discarded;
    out_.problem("runs of packets that the recorder overwrote or lost", cursor.stream->name,
                 "record with more or larger sub-buffers");
  }
}

bool Merger::refill(Cursor& cursor) {
  bt_message_array_const messages = nullptr;
  std::uint64_t count = 0;
  const auto status = bt.message_iterator_next(cursor.stream->iterator, &messages, &count);
  if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
    cursor.messages = {messages, count};
    return true;
  }
  if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
    const std::string place = fmt::format("{} ({})", cursor.stream->name, take_library_error());
    if (reports_cuts_) out_.problem(kCutStreams, place, kCutRemedy);
  }
  report_discarded(cursor);
  return false;
}

// Returns false at the stream's end.
bool Merger::advance(Cursor& cursor) {
  while (!cursor.messages.empty() || refill(cursor)) {
    const bt_message* message = cursor.messages.front();
    const bt_message_type type = bt.message_get_type(message);
    if (type == BT_MESSAGE_TYPE_EVENT) {
      if (!cursor.has_clock) return true;
      const auto* snapshot = bt.message_event_borrow_default_clock_snapshot_const(message);
      if (bt.clock_snapshot_get_ns_from_origin(snapshot, &cursor.ts) == 0) {
        if (cursor.packet_edge) check_order(cursor, nullptr);
        return true;
      }
      take_library_error();
      out_.problem("events with an impossible time", cursor.stream->name, kCutRemedy);
    }
    note(cursor, message, type);
    bt.message_put_ref(message);
    cursor.messages = cursor.messages.subspan(1);
  }
  return false;
}

// A full buffer loses events between one packet and the next, whose counter then shows them.
void Merger::report_discarded(Cursor& cursor) {
  if (cursor.discarded == 0) return;
  out_.begin(Tag::lost);
  out_.put(cursor.ts).put(cursor.cpu).put(std::exchange(cursor.discarded, 0)).end();
}

void Merger::run(std::span<const Graph::Stream> streams) {
  std::vector<Cursor> cursors(streams.size());
  using Entry = std::pair<Nanos, Cursor*>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> waiting;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    cursors[i].stream = &streams[i];
    if (advance(cursors[i])) waiting.emplace(cursors[i].ts, &cursors[i]);
  }
  while (!waiting.empty()) {
    Cursor& cursor = *waiting.top().second;
    waiting.pop();
    bool has_more = false;
    do {
      report_discarded(cursor);
      const bt_message* message = cursor.messages.front();
      payloads_.write(bt.message_event_borrow_event_const(message), cursor.ts, cursor.cpu);
      bt.message_put_ref(message);
      cursor.messages = cursor.messages.subspan(1);
      has_more = advance(cursor);
    } while (has_more && (waiting.empty() || cursor.ts <= waiting.top().first));
    if (has_more) waiting.emplace(cursor.ts, &cursor);
  }
}

std::string make_scratch(WireWriter& out) {
  std::string folder = temporary_folder() + "/dwell-ctf-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw temporary_failure(errno);
  out.begin(Tag::scratch);
  out.text(folder).end();
  out.flush();
  return folder;
}

std::vector<std::string> mended_folders(std::span<const TraceFolder> traces, WireWriter& out) {
  const std::string scratch = make_scratch(out);
  std::vector<std::string> folders;
  for (const TraceFolder& trace : traces) {
    const std::string mended = fmt::format("{}/{}", scratch, &trace - traces.data());
    try {
      const bool is_whole = !refusal_of(trace.path);
      if (!is_whole) mend(trace, mended, out);
      folders.push_back(is_whole ? trace.path : mended);
    } catch (const Error& error) {
      if (folders.empty() && &trace == &traces.back()) throw;
      out.problem("traces that cannot be read", fmt::format("{}: {}", trace.path, error.what()),
                  kCutRemedy);
    }
  }
  return folders;
}

}  // namespace

void decode(std::span<const TraceFolder> traces, WireWriter& out) {
  std::vector<std::string> folders;
  for (const TraceFolder& trace : traces) folders.push_back(trace.path);
  // Never freed: the process ends next, and that is quicker.
  static Graph* graph = nullptr;
  bool is_whole = true;
  try {
    graph = new Graph(folders);
  } catch (const Error&) {
    is_whole = false;
    graph = new Graph(mended_folders(traces, out));
  }
  // A mended stream ends within an event, and has been counted.
  graph->run([&](std::span<const Graph::Stream> streams) { Merger(out, is_whole).run(streams); });
}

}  // namespace dwell::ctf
