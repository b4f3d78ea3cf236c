#include <zstd.h>

#include <protozero/pbf_writer.hpp>

#include "base/ids.h"
#include "upload/codec.h"
#include "upload/fields.h"

namespace dwell::upload {
namespace {

using protozero::pbf_writer;

void put_labels(pbf_writer& out, std::uint32_t number, const Labels& labels) {
  for (const auto& [key, value] : labels) {
    pbf_writer label(out, number);
    label.add_bytes(field::label::key, key);
    label.add_bytes(field::label::value, value);
  }
}

void put_stacks(pbf_writer& out, const Upload& upload) {
  for (const StackFrame& frame : upload.frames) {
    pbf_writer message(out, field::top::frames);
    message.add_bytes(field::frame::name, frame.name);
    if (frame.build_id.empty()) continue;
    message.add_bytes(field::frame::build_id, frame.build_id);
    message.add_uint64(field::frame::address, frame.address);
  }
  for (const Stack& list : upload.stacks) {
    // A nested writer would drop the message of an empty stack, and shift the later ones.
    std::string bytes;
    pbf_writer(bytes).add_packed_uint32(field::stack::frames, list.begin(), list.end());
    out.add_message(field::top::stacks, bytes);
  }
}

void put_sum(pbf_writer out, const StackSum& sum) {
  out.add_uint32(field::sum::stack, sum.stack);
  out.add_enum(field::sum::state, raw(sum.state));
  if (sum.for_work) out.add_bool(field::sum::for_work, true);
  out.add_sint64(field::sum::weight, sum.weight);
  if (sum.longest != 0) out.add_int64(field::sum::longest, sum.longest);
  if (sum.bands.empty()) return;
  {
    protozero::packed_field_uint32 buckets(out, field::sum::buckets);
    for (const Band& band : sum.bands) buckets.add_element(band.bucket);
  }
  {
    protozero::packed_field_double counts(out, field::sum::counts);
    for (const Band& band : sum.bands) counts.add_element(band.count);
  }
  protozero::packed_field_int64 weights(out, field::sum::weights);
  for (const Band& band : sum.bands) weights.add_element(band.weight);
}

void put_wait(pbf_writer out, const LongWait& wait) {
  out.add_fixed64(field::wait::id, wait.id);
  out.add_int64(field::wait::ts, wait.ts);
  out.add_int64(field::wait::dur, wait.dur);
  out.add_bool(field::wait::ended, wait.ended);
  out.add_enum(field::wait::state, raw(wait.state));
  out.add_int32(field::wait::pid, wait.pid);
  out.add_int32(field::wait::tid, wait.tid);
  out.add_bytes(field::wait::thread, wait.thread);
  out.add_bytes(field::wait::syscall, wait.syscall);
  out.add_uint32(field::wait::stack, wait.stack);
  if (wait.waker_kind) out.add_enum(field::wait::waker_kind, raw(*wait.waker_kind));
  out.add_int32(field::wait::waker_tid, wait.waker_tid);
  out.add_bytes(field::wait::waker_thread, wait.waker_thread);
  if (wait.waker_stack) out.add_uint32(field::wait::waker_stack, *wait.waker_stack);
  if (wait.maybe_idle) out.add_bool(field::wait::maybe_idle, true);
}

void put_series(pbf_writer out, const Series& series) {
  put_labels(out, field::series::labels, series.labels);
  out.add_bytes(field::series::event, series.event);
  out.add_bytes(field::series::unit, series.unit);
  out.add_int64(field::series::observed, series.observed);
  for (const StackSum& sum : series.sums) put_sum({out, field::series::sums}, sum);
  for (const LongWait& wait : series.long_waits) put_wait({out, field::series::long_waits}, wait);
}

std::string message_of(const Upload& upload) {
  std::string bytes;
  pbf_writer out(bytes);
  out.add_uint32(field::top::version, kUploadVersion);
  put_labels(out, field::top::labels, upload.labels);
  out.add_int64(field::top::start, upload.start);
  out.add_int64(field::top::dur, upload.dur);
  out.add_bytes(field::top::origin, upload.origin);
  if (!upload.source.empty()) out.add_bytes(field::top::source, upload.source);
  put_stacks(out, upload);
  for (const Series& series : upload.series) put_series({out, field::top::series}, series);
  for (const LossCount& loss : upload.losses) {
    pbf_writer message(out, field::top::losses);
    message.add_bytes(field::loss::cause, loss.cause);
    message.add_uint64(field::loss::count, loss.count);
  }
  for (const Flight& flight : upload.flights) {
    pbf_writer message(out, field::top::flights);
    message.add_fixed64(field::flight::wait_id, flight.wait_id);
    message.add_bytes(field::flight::recording, flight.bytes);
  }
  return bytes;
}

}  // namespace

std::string encode(const Upload& upload) {
  constexpr int kLevel = 3;
  const std::string message = message_of(upload);
  std::string body(ZSTD_compressBound(message.size()), '\0');
  const std::size_t size =
      ZSTD_compress(body.data(), body.size(), message.data(), message.size(), kLevel);
  DWELL_CHECK(ZSTD_isError(size) == 0);
  body.resize(size);
  return body;
}

}  // namespace dwell::upload
