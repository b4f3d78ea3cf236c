#include "read/kernel/block_requests.h"

#include <fmt/core.h>
#include <sys/sysmacros.h>

#include <algorithm>

namespace dwell::timeline {
namespace {

constexpr std::uint64_t kNoSector = UINT64_MAX;
constexpr std::uint32_t kSectorBytes = 512;
constexpr unsigned kMinorBits = 20;  // In the kernel's own dev_t.
// Far more than all queues hold. It is reached where a file has no completions.
constexpr std::size_t kMostOpenRequests = 1'000'000;

std::uint64_t device_number(std::uint32_t kernel_device) {
  return makedev(kernel_device >> kMinorBits, kernel_device & ((1U << kMinorBits) - 1));
}

// The kernel has letters, in which a leading F before another operation is a flush ahead of it.
std::string_view operation_of_letters(std::string_view letters, bool has_data) {
  if (letters.starts_with('F') && !has_data) return "flush";
  if (letters.starts_with('F')) letters.remove_prefix(1);
  if (letters.starts_with('W')) return "write";
  if (letters.starts_with('R')) return has_data ? "read" : "other";
  return letters.starts_with('D') ? "discard" : "other";
}

// LTTng has bits. Its first versions copied the request's own, where read-ahead sets 2, 4 and 8.
std::string_view operation_of_bits(std::int64_t bits, bool has_data) {
  constexpr std::int64_t kWrite = 1, kDiscard = 2, kRead = 4, kFlush = 256 | 1024;
  if (!has_data) return (bits & (kWrite | kFlush)) != 0 ? "flush" : "other";
  if ((bits & (kDiscard | kRead)) == kDiscard) return "discard";
  return (bits & kWrite) != 0 ? "write" : "read";
}

}  // namespace

void BlockRequests::on(Moment at, Role role, const HitFields& fields, Tid submitter) {
  const std::optional<std::int64_t> device = fields.number("dev");
  const std::optional<std::int64_t> sector = fields.number("sector");
  if (!device || !sector || *device == 0) return;
  const auto sectors = static_cast<std::uint32_t>(fields.number("nr_sector").value_or(0));
  const Key key{static_cast<std::uint32_t>(*device), sectors == 0 ? kNoSector : *sector};
  if (queued_.size() > kMostOpenRequests) queued_.clear();

  if (role == Role::block_queued) {
    queued_[key] = {at.ts, submitter};
  } else if (role == Role::block_inserted) {
    queued_.try_emplace(key, Queued{at.ts, submitter});
  } else if (role == Role::block_completed) {
    complete(at, key, sectors);
  } else {
    const std::optional<std::int64_t> bits = fields.number("rwbs");
    const std::string_view op =
        bits ? operation_of_bits(*bits, sectors > 0)
             : operation_of_letters(fields.text("rwbs").value_or(""), sectors > 0);
    issue(key, {at.ts, std::nullopt, submitter, op, sectors, sectors});
  }
}

void BlockRequests::issue(Key key, Issued request) {
  if (issued_.size() > kMostOpenRequests) issued_.clear();
  const auto queued = queued_.extract(key);
  if (!queued.empty()) {
    request.queued = queued.mapped();
    request.tid = queued.mapped().tid;
  }
  // It was put back and comes again, or its completion was not reported, as a flush's once was not.
  // Only the reads of different threads can truly overlap.
  if (const auto before = issued_.find(key);
      before != issued_.end() && (request.op != "read" || before->second.tid == request.tid)) {
    if (!request.queued) request.queued = before->second.queued;
    issued_.erase(before);
  }
  issued_.emplace(key, request);
}

void BlockRequests::complete(Moment at, Key key, std::uint32_t sectors) {
  const auto oldest = issued_.lower_bound(key);
  if (oldest == issued_.end() || oldest->first != key) {
    // The request that asked for a flush completes too, and was never issued itself.
    if (sectors > 0) ++unmatched_;
    return;
  }
  Issued request = oldest->second;
  issued_.erase(oldest);
  if (sectors < request.sectors_left) {
    request.sectors_left -= sectors;
    issued_.emplace(Key{key.first, key.second + sectors}, request);
    return;
  }
  ++completed_;
  announce(key.first);
  trace::BlockRequest event{.dur = at.ts - request.ts,
                            .device = device_number(key.first),
                            .op = request.op,
                            .bytes = request.sectors * kSectorBytes,
                            .tid = request.tid};
  if (request.queued) event.queue_ns = request.ts - request.queued->ts;
  outlet_.send(at.ts, at.cpu, event);
}

void BlockRequests::announce(std::uint32_t device) {
  if (!announced_.insert(device).second) return;
  const std::uint64_t number = device_number(device);
  std::string& name = names_[device];
  if (name.empty()) name = fmt::format("{}:{}", major(number), minor(number));
  outlet_.trace().on(trace::Device{number, name});
}

void BlockRequests::name_device(const HitFields& fields) {
  if (const std::optional<std::int64_t> device = fields.number("dev")) {
    names_[static_cast<std::uint32_t>(*device)] = fields.text("diskname").value_or("");
  }
}

void BlockRequests::finish() {
  outlet_.sink().on(Loss{"block requests whose dispatch the file lacks", unmatched_,
                         "record block:block_rq_issue too, on all CPUs"});
}

}  // namespace dwell::timeline
