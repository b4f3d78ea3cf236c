#include <fmt/core.h>

#include "analysis/pasted.h"
#include "analysis/places.h"
#include "base/text.h"
#include "model/frame_names.h"
#include "render/names.h"
#include "render/numbers.h"
#include "render/why.h"

namespace dwell::why {
namespace {

constexpr std::size_t kChainIndent = 19;  // The width of two amounts.
constexpr std::size_t kWhyLines = 38;
constexpr std::size_t kMostDetails = 3;
constexpr std::size_t kLongestLock = 48;

std::string amounts(const std::string& first, const std::string& second) {
  return fmt::format("{:>8} {:>8}  ", first, second);
}

std::string who(const Profile& profile, const Answer& answer, const std::vector<ThreadId>& threads,
                bool several = false) {
  return fmt::format("{} (tid {}{})", thread_names(profile, threads), answer.tid(threads.at(0)),
                     several || threads.size() > 1 ? " and others" : "");
}

std::string_view words_for(Cause cause) {
  switch (cause) {
    case Cause::cpu: return "no CPU";
    case Cause::disk: return "the disk";
    case Cause::network: return "the network";
    case Cause::timer: return "a timer";
    case Cause::interrupt: return "an interrupt";
    default: return name_of(cause);
  }
}

class AnswerText {
 public:
  AnswerText(const Profile& profile, const Answer& answer, Page& page)
      : profile_(profile), answer_(answer), path_(answer.group.path), page_(page) {}

  void write(const std::string& filters) {
    page_.line(
        {{answer_.file, style::kStrong}, {answer_.target.empty() ? "" : ": " + answer_.target}});
    if (!filters.empty()) page_.paragraph(0, "Selected: " + filters);
    if (answer_.idle_main) {
      page_.paragraph(0, who(profile_, answer_, {*answer_.idle_main}) +
                             " mostly waits for work, so the path starts in the busiest thread");
    }
    if (answer_.comparison) write_intervals(answer_.comparison->intervals);
    page_.paragraph(0, headline(profile_, answer_));
    write_causes();
    Page closing = page_.blank_copy();
    if (answer_.comparison) {
      write_slow_ones(*answer_.comparison, closing);
    } else {
      write_advice(filters, closing);
    }
    write_stories(closing.lines());
    page_.append(closing);
  }

 private:
  std::string name(const Story::Link& link) const {
    std::vector<ThreadId> threads;
    for (const auto& [thread, ns] : heaviest_first(link.threads)) threads.push_back(thread);
    return who(profile_, answer_, threads, link.several);
  }

  bool is_stackless(const Site& site) const {
    return site.functions.empty() || profile_.text(site.functions[0]) == frame_names::kNoStack;
  }

  std::string functions(std::span<const NameId> ids, std::size_t room) const {
    std::vector<std::string_view> names;
    for (const NameId id : ids) names.emplace_back(profile_.text(id));
    return names.empty() ? "[no stack]" : join_within(names, " ← ", room, Last::if_it_fits);
  }

  void write_intervals(const Intervals& intervals) {
    std::string text = counted(intervals.count, intervals.idle_path ? "busy period" : "interval") +
                       " of " + who(profile_, answer_, intervals.threads);
    if (intervals.idle_path) {
      const Site site = site_of(profile_, *intervals.idle_path);
      text += " between waits in " + functions(site.functions, page_.room(0) / 2);
    }
    page_.paragraph(0, text);
    page_.paragraph(
        0, fmt::format("Median {}, p99 {}, slowest {}", format_duration(intervals.median),
                       format_duration(intervals.p99),
                       format_duration(intervals.slowest[0].to - intervals.slowest[0].from)));
    if (!intervals.may_be_joined) return;
    page_.paragraph(
        0,
        "Many of those waits were too short to be recorded, so a period may join several "
        "requests. Record with --trace to part them.",
        style::kWarning);
  }

  void write_causes() {
    Tally<std::string_view> causes;
    for (const Chain& chain : path_.chains) causes[words_for(chain.cause)] += chain.ns;
    std::string text;
    for (const auto& [cause, ns] : heaviest_first(causes)) {
      text +=
          fmt::format("{}{} {}", text.empty() ? "" : ", ", cause, format_share(ns, path_.total));
    }
    if (!text.empty()) page_.paragraph(0, "It ends in: " + text);
    if (path_.followed < 1) {
      page_.paragraph(
          0,
          fmt::format(
              "Scaled up from {:.2g}% of that time, spread evenly; one --tid is followed in full",
              100 * path_.followed));
    }
    if (percent(path_.estimated, path_.total) >= 1) {
      page_.paragraph(0, "Estimated from nearby observations: a stack in " +
                             format_share(path_.estimated, path_.total) + " of it");
    }
  }

  void write_stories(std::size_t reserved) {
    const Nanos whole = path_.total / static_cast<Nanos>(answer_.group.intervals);
    if (answer_.stories.empty()) return;
    page_.line();
    if (answer_.comparison) {
      page_.line({{amounts("slowest", "median"), style::kFaint},
                  {"What differs, as a mean for one interval", style::kHeading}});
    }
    std::size_t told = 0;
    Amount rest;
    bool full = false;
    for (const Story& story : answer_.stories) {
      Page one = page_.blank_copy();
      full =
          full || story.amount.excess() <= 0 || (told > 0 && story.amount.excess() < whole / 100);
      if (!full) write_story(story, one);
      full = full || (told > 0 && page_.lines() + one.lines() + reserved >= kWhyLines);
      if (full) {
        rest = {rest.ns + story.amount.ns, rest.usual + story.amount.usual};
        continue;
      }
      page_.append(one);
      ++told;
    }
    if (!full) return;
    const auto others = static_cast<std::int64_t>(answer_.stories.size() - told);
    page_.line(
        {{amount(rest) + counted(others, told > 0 ? "other chain" : "chain"), style::kFaint}});
  }

  std::string amount(const Amount& time) const {
    if (!answer_.comparison)
      return amounts(format_share(time.ns, path_.total), format_duration(time.ns));
    return amounts(format_duration(time.ns), time.usual > 0 ? format_duration(time.usual) : "-");
  }

  static std::string verb_of_last(const Story& story) {
    if (story.cause == Cause::code) return "runs";
    if (story.cause == Cause::cpu) return "is ready to run and has no CPU";
    if (story.cause == Cause::throttling) return "is throttled by a CPU limit";
    const bool seen = story.cause != Cause::lost || !story.links.back().site.functions.empty();
    return seen ? "waits" : "is not seen";
  }

  void write_story(const Story& story, Page& page) const {
    const std::string margin(kChainIndent, ' ');
    for (const Story::Link& link : story.links) {
      const bool first = &link == story.links.data();
      const std::string lead = first ? "" : link.after_others ? "through others for " : "for ";
      const std::string verb = &link == &story.links.back() ? verb_of_last(story) : "waits";
      const std::string lock = link.lock == NameId::none
                                   ? ""
                                   : " on " + fit_name(profile_.text(link.lock), kLongestLock);
      const std::string start = (first ? amount(story.amount) : margin) + lead;
      const std::string deed = fmt::format("{} {}{}", first ? "" : " which", verb, lock);
      const std::string comma = first ? "" : ",";
      const bool fits = page.fits(0, fmt::format("{}{}{}{}", start, name(link), comma, deed));
      page.line({{start}, {name(link), style::kStrong}, {comma + (fits ? deed : "")}});
      if (!fits) page.paragraph(kChainIndent + 2, deed);
      if (!link.site.functions.empty()) write_site(link.site, page);
    }
    if (!is_resolved(story.cause)) {
      page.line({{margin}, {fmt::format("unknown: {}", reason_of(story.cause)), style::kWarning}});
    } else if (story.cause > Cause::throttling) {
      page.line({{margin + "for "}, {std::string(words_for(story.cause)), style::kStrong}});
    }
    for (std::size_t i = 0; i < std::min(story.details.size(), kMostDetails); ++i) {
      const Story::Detail& detail = story.details[i];
      if (i > 0 && detail.amount.excess() < story.amount.excess() / 20) break;
      if (detail.holder == Holder::none && story.details.size() == 1 &&
          is_stackless(detail.link.site))
        break;
      const std::string share = answer_.comparison ? format_duration(detail.amount.ns)
                                                   : format_share(detail.amount.ns, path_.total);
      const std::string lead = fmt::format("{}  {} ", margin, share);
      page.line({{lead}, {describe(detail, page.room(lead.size()))}});
    }
  }

  // "in read ← receive ← main  pipe.cpp:12".
  void write_site(const Site& site, Page& page) const {
    const std::string lead = std::string(kChainIndent, ' ') + "  in ";
    std::vector<NameId> names = is_stackless(site) ? std::vector<NameId>() : site.functions;
    if (site.callee != NameId::none) names.insert(names.begin(), site.callee);
    const std::string text = functions(names, page.room(lead.size()));
    if (names.empty()) return;
    const std::string source = "  " + profile_.text(site.source);
    const bool fits = display_width(text + printable(source)) <= page.room(lead.size());
    page.line({{lead + text}, {fits && site.source != NameId::none ? source : "", style::kFaint}});
  }

  std::string describe(const Story::Detail& detail, std::size_t room) const {
    std::string lead;
    switch (detail.holder) {
      case Holder::other: return "held by other, a task that was not recorded";
      case Holder::idle: return "the CPU was idle, and still waking up";
      case Holder::unseen: return "no recorded thread ran; --trace shows what held the CPU";
      case Holder::thread: lead = "held by " + name(detail.link) + " "; break;
      case Holder::meanwhile: lead = "meanwhile, on some CPU: " + name(detail.link) + " "; break;
      case Holder::none: break;
    }
    if (!lead.empty() && is_stackless(detail.link.site)) return lead;
    lead += "in ";
    return lead + functions(detail.link.site.functions, room - std::min(room, lead.size()));
  }

  // The end of a story, in a few words.
  std::string gist(const Story& story, std::size_t room) const {
    const Story::Link& last = story.links.back();
    std::string text = story.links.size() > 1 ? name(last) + ": " : "";
    text += words_for(story.cause);
    const Site& site = story.cause == Cause::code ? story.details.at(0).link.site : last.site;
    if (site.functions.empty()) return text;
    return text + " in " + functions(site.functions, room - std::min(room, text.size() + 4));
  }

  void write_slow_ones(const Comparison& comparison, Page& page) const {
    page.line();
    page.line({{amounts("length", "at"), style::kFaint}, {"The slowest", style::kHeading}});
    for (std::size_t i = 0; i < comparison.culprits.size(); ++i) {
      const Window& slow = comparison.intervals.slowest[i];
      const std::optional<Story>& culprit = comparison.culprits[i];
      page.line({{amounts(format_duration(slow.to - slow.from), format_duration(slow.from))},
                 {culprit ? gist(*culprit, page.room(kChainIndent)) : "like the median"}});
      page.command(kChainIndent, zoom_command(answer_, slow));
    }
  }

  void write_advice(const std::string& filters, Page& page) const {
    const std::string command = command_on("why", answer_.file);
    page.line();
    page.line({{"Dig in", style::kHeading}});
    const auto advise = [&](const std::string& arguments, const std::string& purpose) {
      page.command(2, fmt::format("{} {}", command, trim(arguments)), purpose);
    };
    advise(filters + " -o why.svg", "the whole path as a flame graph");
    if (answer_.busiest && path_.resolved < path_.total / 2) {
      advise(fmt::format("--tid {}", answer_.tid(*answer_.busiest)),
             "from the busiest thread, " + thread_names(profile_, {*answer_.busiest}));
    }
    if (answer_.idle_main) {
      advise(fmt::format("--tid {}", answer_.tid(*answer_.idle_main)), "from the main thread");
    }
    advise("--slowest", "what sets the slowest requests apart");
  }

  const Profile& profile_;
  const Answer& answer_;
  const CriticalPath& path_;
  Page& page_;
};

}  // namespace

std::string headline(const Profile& profile, const Answer& answer) {
  const CriticalPath& path = answer.group.path;
  if (answer.threads.empty()) return "No time is selected";
  const std::size_t count = answer.group.intervals;
  const std::string whose = !answer.comparison ? who(profile, answer, answer.threads)
                            : count == 1       ? "the slowest"
                                               : fmt::format("the {} slowest", count);
  return fmt::format("Critical path of {}: {}, {}, {} resolved", whose, format_duration(path.total),
                     answer.traced ? "traced" : "sampled", format_share(path.resolved, path.total));
}

std::string zoom_command(const Answer& answer, const Window& interval) {
  return fmt::format("{} --tid {} --from {} --to {}", command_on("why", answer.file),
                     answer.tid(interval.thread), offset_word(interval.from),
                     offset_word(interval.to));
}

void write_answer(const Profile& profile, const Answer& answer, const std::string& filters,
                  Page& page) {
  AnswerText(profile, answer, page).write(filters);
}

}  // namespace dwell::why
