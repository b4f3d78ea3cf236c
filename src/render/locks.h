// Locks and the wake tree, for people and for programs. docs/locks.md describes both.
#pragma once

#include <string>

#include "analysis/locks.h"
#include "analysis/wake_tree.h"
#include "render/listing.h"

namespace dwell {

struct LockCaptions {
  bool whole_stacks = false;  // Of every lock listed, rather than the callers at the hottest few.
  bool traced = false;
  bool has_stacks = true;
  std::string to_see_releasers;  // The command that would record them, if they were not.
};

// Without what leads up to an anonymous namespace. --lock takes either.
std::string short_lock_name(const std::string& name);

std::string locks_text(const Listing& listing, const Profile& profile, const LockReport& report,
                       const LockCaptions& captions);
std::string locks_json(const Profile& profile, const LockReport& report, bool has_releasers);

std::string wake_tree_text(const Listing& listing, const WakeTree& tree);
std::string wake_tree_json(const WakeTree& tree);

}  // namespace dwell
