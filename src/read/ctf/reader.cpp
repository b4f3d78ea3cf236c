// The Common Trace Format, as LTTng and `perf data convert --to-ctf` write it.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "read/ctf/chains.h"
#include "read/ctf/confined.h"
#include "read/ctf/decoder.h"
#include "read/ctf/fields.h"
#include "read/format.h"
#include "read/kernel/timeline.h"

namespace dwell {
namespace ctf {
namespace {

template <class Id>
std::optional<Id> id_of(std::optional<std::int64_t> number) {
  return number ? std::optional(static_cast<Id>(*number)) : std::nullopt;
}

std::optional<std::uint32_t> cpu_of(std::int64_t number) {
  return number >= 0 ? id_of<std::uint32_t>(number) : std::nullopt;
}

class Reader {
 public:
  Reader(Import& import, std::uint64_t bytes) : import_(import), bytes_(bytes) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    std::error_code error;
    if (!scratch_.empty()) std::filesystem::remove_all(scratch_, error);
  }

  // Returns what went wrong, if the trace was not read to its end.
  std::optional<std::string> read(Confined& decoder);
  bool has_events() const { return events_ > 0; }
  Nanos finish();

 private:
  void on_environment(ByteCursor& record);
  void on_event(ByteCursor& record);
  bool on_side_band(const Layout& layout, Nanos ts);
  void on_lost(ByteCursor& record);
  void on_problem(ByteCursor& record);

  Import& import_;
  Timeline timeline_{import_};
  Chains chains_{import_.frames()};
  std::deque<Layout> layouts_;
  EventFields fields_;
  std::string scratch_;
  bool has_kernel_trace_ = false;
  Nanos clock_offset_ = 0;
  bool clock_is_real_ = false;
  std::optional<Nanos> start_;
  std::uint64_t events_ = 0;
  std::uint64_t bytes_;
  std::uint64_t bytes_read_ = 0;  // An estimate: the library does not tell.
};

void Reader::on_environment(ByteCursor& record) {
  if (has_kernel_trace_) return;
  clock_offset_ = record.read<Nanos>();
  clock_is_real_ = record.read<bool>();
  std::map<std::string_view, std::string_view> values;
  while (record.remaining() > 0) {
    const std::string_view key = take_text(record);
    values[key] = take_text(record);
  }
  has_kernel_trace_ = values["domain"] == "kernel";
  // LTTng's name, perf's, and ours.
  for (const auto& [lttng, perf, key] : {std::tuple("kernel_release", "release", "kernel"),
                                         std::tuple("architecture", "machine", "architecture"),
                                         std::tuple("hostname", "host", "hostname")}) {
    values[key] = values[lttng].empty() ? values[perf] : values[lttng];
    if (!values[key].empty()) import_.sink().fact(key, values[key]);
  }
  timeline_.set_machine(values["architecture"], values["kernel"]);
}

// What `perf data convert --all` adds.
bool Reader::on_side_band(const Layout& layout, Nanos ts) {
  const std::string_view name = layout.full_name;
  if (!name.starts_with("perf_") || layout.tid) return false;
  const auto id = [&](std::string_view field) { return fields_.number(field).value_or(-1); };
  const auto pid = static_cast<Pid>(id("pid"));
  const auto tid = static_cast<Tid>(id("tid"));
  if (name == "perf_comm") {
    timeline_.named(pid, tid, fields_.text("comm").value_or(""));
  } else if (name == "perf_fork") {
    timeline_.forked(ts, static_cast<Tid>(id("ptid")), pid, tid);
  } else if (name == "perf_exit") {
    timeline_.exited(ts, tid);
  } else {
    return name.starts_with("perf_mmap");
  }
  return true;
}

void Reader::on_event(ByteCursor& record) {
  const Layout& layout = layouts_.at(record.read<std::uint32_t>());
  Occasion at{.ts = record.read<Nanos>()};
  const auto stream_cpu = record.read<std::int32_t>();
  fields_.read(layout, record);
  ++events_;
  bytes_read_ += layout.bytes;
  import_.step([&] {
    return std::optional(
        std::min(static_cast<double>(bytes_read_) / static_cast<double>(bytes_), 0.99));
  });
  if (on_side_band(layout, at.ts)) return;

  if (!start_) start_ = std::max<Nanos>(at.ts, 0);
  if (at.ts > kLargestTime) {
    import_.problems().count(
        "events dated after 2096, which lose their times",
        [&] { return "event " + std::to_string(events_); },
        "put the clock's offset right in the trace's metadata");
  }
  at.cpu = cpu_of(fields_.number_at(layout.cpu).value_or(stream_cpu));
  // Ids within a namespace are not unique, so the kernel's switches are the better guide.
  at.tid = id_of<Tid>(
      fields_.number_at(layout.tid || has_kernel_trace_ ? layout.tid : layout.virtual_tid));
  at.pid = id_of<Pid>(
      fields_.number_at(layout.pid || has_kernel_trace_ ? layout.pid : layout.virtual_pid));
  at.comm = fields_.text_at(layout.comm).value_or("");
  const RawStack* stack = chains_.stack_of(layout, fields_);
  if (layout.is_perf_sample) {
    timeline_.sample(at, layout.full_name, fields_.number_at(layout.period).value_or(1),
                     State::running, stack != nullptr ? *stack : RawStack{});
  } else {
    timeline_.hit(at, layout.subsystem, layout.name, fields_, stack);
  }
}

void Reader::on_lost(ByteCursor& record) {
  const auto ts = record.read<Nanos>();
  const std::optional<std::uint32_t> cpu = cpu_of(record.read<std::int32_t>());
  timeline_.lost(ts, cpu, record.read<std::uint64_t>());
}

void Reader::on_problem(ByteCursor& record) {
  const std::string_view what = take_text(record);
  const std::string_view place = take_text(record);
  import_.problems().count(
      what, [&] { return std::string(place); }, take_text(record));
}

std::optional<std::string> Reader::read(Confined& decoder) {
  while (const std::optional<Bytes> bytes = decoder.next()) {
    ByteCursor record(*bytes);
    switch (record.read<Tag>()) {
      case Tag::environment: on_environment(record); break;
      case Tag::event_class: layouts_.emplace_back(record); break;
      case Tag::event: on_event(record); break;
      case Tag::lost: on_lost(record); break;
      case Tag::problem: on_problem(record); break;
      case Tag::scratch: scratch_ = take_text(record); break;
      case Tag::failure: return std::string(take_text(record));
      case Tag::done: return std::nullopt;
    }
    if (events_ > 8 * bytes_) return "libbabeltrace2 finds more events in it than it has bits";
  }
  return "libbabeltrace2 " + decoder.fate();
}

Nanos Reader::finish() {
  const Nanos end = timeline_.finish();
  // A recording with a date after 2096 would be refused as damaged.
  if (start_ && clock_is_real_ && clock_offset_ > 0 &&
      std::max(*start_, clock_offset_) <= kLargestTime) {
    import_.sink().fact("start_realtime_ns", std::to_string(*start_));
    import_.sink().fact("start_monotonic_ns", std::to_string(*start_ - clock_offset_));
  }
  return end;
}

Match recognise(const Probe& probe) {
  return !probe.folder.empty() && !find_traces(probe.folder).empty() ? Match::certain : Match::no;
}

Nanos read(Input& input, Import& import) {
  const std::vector<TraceFolder> traces = find_traces(input.name());
  std::uint64_t bytes = 1;
  for (const TraceFolder& trace : traces) bytes += trace.bytes;
  load_library();
  if (!library_reads_ctf2() &&
      std::ranges::any_of(traces, [](const TraceFolder& trace) { return trace.version == 2; })) {
    throw Error(input.name() + " is in CTF 2, which libbabeltrace2 reads only from version 2.1",
                "install that, or record with lttng create --trace-format=ctf-1.8");
  }
  Reader reader(import, bytes);
  Confined decoder([&](WireWriter& out) { decode(traces, out); });
  if (const std::optional<std::string> failure = reader.read(decoder)) {
    const std::string remedy = "copy the trace again; babeltrace2 -v says more of what is damaged";
    if (!reader.has_events()) {
      throw Error(fmt::format("cannot read the CTF trace {}: {}", input.name(), *failure), remedy);
    }
    import.sink().on(Loss{"traces that end early, as " + *failure, 1, remedy});
  }
  return reader.finish();
}

}  // namespace
}  // namespace ctf

Format ctf_format() { return {"CTF", ctf::recognise, ctf::read}; }

}  // namespace dwell
