#include "analysis/why/sites.h"

#include <algorithm>

#include "analysis/places.h"
#include "analysis/why/chain.h"

namespace dwell::why {

namespace {

// The frames through which a lambda is called say nothing of what it is for.
bool is_closure(std::string_view name) { return name == "operator()" || name.ends_with("::_FUN"); }

}  // namespace

Site site_of(const Profile& profile, std::uint32_t path) {
  // Enough to get from a program's wrappers around a wait to what the wait is for.
  constexpr std::size_t kMostFunctions = 5;
  if (path == kNoPath) return {};
  const Profile::Stack stack = profile.stack(path);
  Site site{.functions = {own_function(profile, stack)}};
  auto at = stack.rbegin();
  for (; profile.frame(*at).name != site.functions[0]; ++at) {
    const Profile::Frame& frame = profile.frame(*at);
    if (frame.named && !frame.inlined && frame.kind != FrameKind::glue) site.callee = frame.name;
  }
  site.source = profile.frame(*at).source;
  for (; at != stack.rend() && site.functions.size() < kMostFunctions; ++at) {
    const Profile::Frame& frame = profile.frame(*at);
    if (frame.kind == FrameKind::own && frame.named && frame.name != site.functions.back() &&
        !is_closure(profile.text(frame.name))) {
      site.functions.push_back(frame.name);
    }
  }
  return site;
}

std::string_view stem_of(std::string_view thread_name) {
  return thread_name.substr(0, thread_name.find_last_not_of("0123456789") + 1);
}

}  // namespace dwell::why
