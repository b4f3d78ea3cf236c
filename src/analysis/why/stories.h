// Chains that read alike, gathered for an explanation in words.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/tally.h"
#include "analysis/why/chain.h"
#include "analysis/why/sites.h"

namespace dwell::why {

// Time on a path, beside that on the path that it is compared with.
struct Amount {
  Nanos ns = 0;
  Nanos usual = 0;

  Nanos excess() const { return ns - usual; }
};

struct Story {
  struct Link {
    Tally<ThreadId> threads;
    bool several = false;  // Some of its threads may be missing above.
    Site site;             // Of a wait, or of most of the time without a CPU.
    NameId lock{};
    bool after_others = false;  // The links before this one are left out.
  };
  // Code that the last thread ran, or who had its CPU.
  struct Detail {
    Holder holder = Holder::none;
    Link link;
    Amount amount;
  };

  std::vector<Link> links;
  Cause cause = Cause::code;
  Amount amount;
  std::vector<Detail> details;  // The greatest excess first.
};

// The sum of the paths of several intervals.
struct Group {
  CriticalPath path;
  std::size_t intervals = 1;
};

// Amounts are means over a group's intervals, and the greatest excess comes first.
std::vector<Story> tell(const Profile& profile, const Group& group, const Group& usual = {});

}  // namespace dwell::why
