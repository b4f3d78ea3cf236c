#include "analysis/why/path_stacks.h"

#include <fmt/core.h>

#include <unordered_map>

#include "model/frame_names.h"

namespace dwell::why {
namespace {

std::string ending_of(const Chain& chain) {
  if (chain.cause == Cause::short_waits) return std::string(frame_names::kShortWaits);
  if (chain.cause == Cause::cpu) return "[no CPU]";
  if (is_resolved(chain.cause)) return fmt::format("[{}]", name_of(chain.cause));
  return fmt::format("[unknown: {}]", reason_of(chain.cause));
}

std::string holder_of(const Chain& chain, std::string_view rival) {
  switch (chain.holder) {
    case Holder::thread: return fmt::format("[held by {}]", rival);
    case Holder::meanwhile: return fmt::format("[meanwhile {}]", rival);
    case Holder::other: return "[held by other]";
    case Holder::idle: return "[idle CPU]";
    default: return "[holder not seen]";
  }
}

}  // namespace

std::vector<std::vector<FrameId>> put_into(Profile& profile, const CriticalPath& path) {
  std::unordered_map<std::string, FrameId> markers;
  std::vector<std::vector<FrameId>> stacks(path.chains.size());
  std::vector<Profile::Row> rows;
  for (const Chain& chain : path.chains) {
    std::vector<FrameId>& stack = stacks[rows.size()];
    const auto mark = [&](const std::string& text) {
      const auto [found, added] = markers.try_emplace(text);
      if (added) found->second = profile.add_marker(text);
      stack.push_back(found->second);
    };
    const auto name = [&](const Step& step) {
      return profile.text(profile.frame(step.label).name);
    };
    const auto add_frames = [&](const Step& step) {
      const Profile::Stack frames = profile.stack(step.path);
      stack.insert(stack.end(), frames.begin(), frames.end());
    };
    for (const Step& step : chain.steps) {
      if (&step != chain.steps.data()) mark("[waits for " + name(step) + "]");
      // Such a cause stands for the stack too.
      const bool bare = chain.cause == Cause::short_waits || step.state == State::unknown;
      if (&step != &chain.steps.back() || step.path != kNoPath || !bare) add_frames(step);
    }
    if (chain.cause != Cause::code) mark(ending_of(chain));
    if (chain.cause == Cause::cpu) mark(holder_of(chain, chain.rival ? name(*chain.rival) : ""));
    if (chain.rival) add_frames(*chain.rival);
    rows.push_back({.stack = stack,
                    .thread = chain.steps[0].thread,
                    .state = is_resolved(chain.cause) ? chain.steps.back().state : State::unknown,
                    .ns = chain.ns});
  }
  profile.replace_rows(std::move(rows));
  return stacks;
}

}  // namespace dwell::why
