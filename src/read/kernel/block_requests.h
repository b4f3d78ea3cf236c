// Matches the events of a block request, which name it only by its device and sector.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "read/kernel/fields.h"
#include "read/kernel/meaning.h"
#include "read/kernel/outlet.h"
#include "read/kernel/scheduler.h"

namespace dwell::timeline {

class BlockRequests {
 public:
  explicit BlockRequests(Outlet& outlet) : outlet_(outlet) {}

  // `submitter` is kOther in an interrupt.
  void on(Moment at, Role role, const HitFields& fields, Tid submitter);
  void name_device(const HitFields& fields);
  void finish();

  bool any() const { return completed_ > 0; }

 private:
  // A device and a sector. Requests without data all have the last sector.
  using Key = std::pair<std::uint32_t, std::uint64_t>;
  struct Queued {
    Nanos ts = 0;
    Tid tid = trace::kOther;
  };
  struct Issued {
    Nanos ts = 0;
    std::optional<Queued> queued;
    Tid tid = trace::kOther;
    std::string_view op;
    std::uint32_t sectors = 0;
    std::uint32_t sectors_left = 0;
  };

  void issue(Key key, Issued request);
  void complete(Moment at, Key key, std::uint32_t sectors);
  void announce(std::uint32_t device);

  Outlet& outlet_;
  std::map<Key, Queued> queued_;
  std::multimap<Key, Issued> issued_;
  std::unordered_set<std::uint32_t> announced_;
  std::map<std::uint32_t, std::string> names_;
  std::uint64_t completed_ = 0;
  std::uint64_t unmatched_ = 0;
};

}  // namespace dwell::timeline
