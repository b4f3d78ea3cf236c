#include "analysis/why/stories.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

namespace dwell::why {
namespace {

// Of a longer chain the first two links and the last are told.
constexpr std::size_t kMostLinks = 3;
// Code is told by fewer callers than a wait, since it is spread over more places.
constexpr std::size_t kFunctionsOfCode = 3;

template <class Item>
void sort_by_excess(std::vector<Item>& items) {
  std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return a.amount.excess() > b.amount.excess();
  });
}

class Teller {
 public:
  explicit Teller(const Profile& profile) : profile_(profile) {}

  void add(const Chain& chain, Nanos Amount::*side) {
    const std::size_t last = chain.steps.size() - 1;
    // Where a thread lost its CPU is mostly chance, and where it ran is a detail.
    const bool ends_in_wait =
        chain.cause != Cause::code && chain.cause != Cause::cpu && chain.cause != Cause::throttling;
    std::vector<std::pair<const Step*, const Known*>> told;
    std::vector<std::size_t> key{raw(chain.cause), last >= kMostLinks ? 1U : 0U};
    for (std::size_t i = 0; i <= last; ++i) {
      if (i >= kMostLinks - 1 && i < last) continue;
      const Step& step = chain.steps[i];
      told.emplace_back(&step, &site(i < last || ends_in_wait ? step.path : kNoPath, false));
      key.insert(key.end(), {pool_of(step), told.back().second->id});
    }
    const std::size_t index = story_ids_.try_emplace(key, stories_.size()).first->second;
    if (index == stories_.size()) {
      stories_.push_back({.links = std::vector<Story::Link>(told.size()), .cause = chain.cause});
    }
    Story& story = stories_[index];
    story.amount.*side += chain.ns;
    story.links.back().after_others = last >= kMostLinks;
    for (std::size_t i = 0; i < told.size(); ++i) {
      join(story.links[i], *told[i].first, told[i].second->site, chain.ns);
    }
    if (chain.cause == Cause::code || chain.cause == Cause::cpu) add_detail(index, chain, side);
    if (!ends_in_wait && chain.cause != Cause::code && side == &Amount::ns) {
      const Known& stalled = site(chain.steps.back().path, true);
      auto& [ns, where] = stalls_[{index, stalled.id}];
      ns += chain.ns;
      where = &stalled.site;
    }
  }

  std::vector<Story> finish(std::size_t intervals, std::size_t usual_intervals) {
    const auto to_mean = [&](Amount& amount) {
      amount.ns /= static_cast<Nanos>(intervals);
      amount.usual /= static_cast<Nanos>(usual_intervals);
    };
    for (const auto& [key, stall] : stalls_) {
      Story& story = stories_[key.first];
      if (stall.first > story.amount.ns / 2) story.links.back().site = *stall.second;
    }
    for (Story& story : stories_) {
      to_mean(story.amount);
      for (Story::Detail& detail : story.details) to_mean(detail.amount);
      sort_by_excess(story.details);
    }
    sort_by_excess(stories_);
    return std::move(stories_);
  }

 private:
  struct Known {
    Site site;
    std::size_t id = 0;  // The same for sites with the same functions.
  };

  const Known& site(std::uint32_t path, bool is_code) {
    const auto [found, added] = sites_.try_emplace(std::uint64_t{path} * 2 + (is_code ? 1 : 0));
    Known& known = found->second;
    if (!added) return known;
    known.site = site_of(profile_, path);
    std::vector<NameId>& functions = known.site.functions;
    if (is_code) functions.resize(std::min(functions.size(), kFunctionsOfCode));
    if (is_code) known.site.callee = known.site.source = NameId::none;
    known.id =
        site_ids_.try_emplace({functions, known.site.callee}, site_ids_.size()).first->second;
    return known;
  }

  std::size_t pool_of(const Step& step) {
    const std::string_view stem = stem_of(profile_.text(profile_.thread(step.thread).name));
    return pool_ids_.try_emplace(stem, pool_ids_.size()).first->second;
  }

  // Chains come heaviest first, so the first gives the line and the lock.
  static void join(Story::Link& link, const Step& step, const Site& site, Nanos ns) {
    if (link.threads.empty()) {
      link.site = site;
      link.lock = site.functions.empty() ? NameId::none : step.lock;
    }
    link.threads[step.thread] += ns;
    link.several |= step.several;
  }

  void add_detail(std::size_t story, const Chain& chain, Nanos Amount::*side) {
    const Step* runner = chain.cause == Cause::code ? &chain.steps.back()
                         : chain.rival              ? &*chain.rival
                                                    : nullptr;
    const Known& code = site(runner != nullptr ? runner->path : kNoPath, true);
    std::vector<Story::Detail>& details = stories_[story].details;
    const std::size_t index =
        detail_ids_
            .try_emplace({story, chain.holder, runner != nullptr ? pool_of(*runner) : 0, code.id},
                         details.size())
            .first->second;
    if (index == details.size()) details.push_back({.holder = chain.holder});
    details[index].amount.*side += chain.ns;
    if (runner != nullptr) join(details[index].link, *runner, code.site, chain.ns);
  }

  const Profile& profile_;
  std::vector<Story> stories_;
  std::unordered_map<std::uint64_t, Known> sites_;
  std::map<std::pair<std::vector<NameId>, NameId>, std::size_t> site_ids_;
  std::unordered_map<std::string_view, std::size_t> pool_ids_;
  std::map<std::vector<std::size_t>, std::size_t> story_ids_;
  // By story and site, the time without a CPU.
  std::map<std::pair<std::size_t, std::size_t>, std::pair<Nanos, const Site*>> stalls_;
  std::map<std::tuple<std::size_t, Holder, std::size_t, std::size_t>, std::size_t> detail_ids_;
};

}  // namespace

std::vector<Story> tell(const Profile& profile, const Group& group, const Group& usual) {
  Teller teller(profile);
  for (const Chain& chain : group.path.chains) teller.add(chain, &Amount::ns);
  for (const Chain& chain : usual.path.chains) teller.add(chain, &Amount::usual);
  return teller.finish(group.intervals, usual.intervals);
}

}  // namespace dwell::why
