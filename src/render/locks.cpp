#include "render/locks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell.h"
#include "render/names.h"
#include "render/numbers.h"

namespace dwell {
namespace {

constexpr std::size_t kLocksLines = 40;
constexpr std::size_t kPlacesInBrief = 2;
constexpr std::size_t kLockNumbersWidth = 58;  // About the width of a row before the lock.
constexpr std::size_t kPlaceIndent = 21;       // The width of a place's label and share.

class LocksPage {
 public:
  LocksPage(const Listing& listing, const Profile& profile, const LockCaptions& captions)
      : listing_(listing), profile_(profile), captions_(captions) {}

  void add_group(const std::string& heading, const LockGroup& group, Page& page) const {
    if (group.locks == 0) return;
    add_heading(heading,
                fmt::format("{}, {} of all threads' time", format_duration(group.ns),
                            format_share(group.ns, listing_.overview.states.total())),
                page);
    Table table(spread_columns("waited", "waits", {{"threads", Table::Align::right}, {"lock"}}));
    for (const LockSummary& lock : group.heaviest) {
      std::string text = name_of(lock);
      if (!lock.waiters.empty() && !captions_.has_stacks) {
        text += " by " + thread_names(profile_, lock.waiters[0].threads);
      } else if (!lock.waiters.empty()) {
        text +=
            " in " + fit_name(profile_.text(lock.waiters[0].function),
                              std::max(page.room(kLockNumbersWidth + text.size()), kPlaceIndent));
      }
      table.add(spread_cells(lock.waits, {with_commas(lock.threads), text}));
    }
    listing_.add_table(table, page);
    add_remainder(group.locks, group.heaviest.size(), page);
  }

  // As many as fit in `lines`, and one at least.
  void add_stacks(const LockGroup& group, std::size_t lines, Page& page) const {
    std::size_t used = 0;
    for (const LockSummary& lock : group.heaviest) {
      Page one = page.blank_copy();
      one.line();
      one.line(
          {{"  " + name_of(lock), style::kStrong},
           {lock.unended > 0 ? "  " + counted(lock.unended, "thread") + " still waited at the end"
                             : "",
            style::kWarning}});
      add_places("waiter", lock.waiters, lock, one);
      add_places("releaser", lock.releasers, lock, one);
      if (used > 0 && used + one.lines() > lines) break;
      used += one.lines();
      page.append(one);
    }
  }

 private:
  std::string name_of(const LockSummary& lock) const {
    std::string name = short_lock_name(lock.name);
    if (listing_.overview.processes == 1 || !lock.pid) return name;
    return fmt::format("{} (pid {})", name, *lock.pid);
  }

  void add_places(std::string_view label, const std::vector<Place>& places, const LockSummary& lock,
                  Page& page) const {
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Place& place = places[i];
      const bool minor = i >= kPlacesInBrief || (i > 0 && percent(place.ns, lock.waits.ns) < 5);
      if (minor && !captions_.whole_stacks) break;
      const std::string callee =
          place.callee == NameId::none
              ? ""
              : " → " + fit_name(profile_.text(place.callee), page.room(kPlaceIndent) / 2);
      const std::size_t room = page.room(kPlaceIndent + display_width(callee));
      const std::string source =
          place.source == NameId::none ? "" : "  " + profile_.text(place.source);
      page.line({{fmt::format("    {:<8} {:>6}  ", label, format_share(place.ns, lock.waits.ns))},
                 {fit_name(profile_.text(place.function), room), style::kStrong},
                 {callee},
                 {source + "  [" + thread_names(profile_, place.threads) + "]", style::kFaint}});
      add_callers(place, page);
    }
  }

  void add_callers(const Place& place, Page& page) const {
    if (captions_.whole_stacks) {
      return page.paragraph(kPlaceIndent, backtrace(profile_, place.path_ids.front()));
    }
    std::vector<std::string_view> names;
    for (const NameId name : place.callers.front().names) names.emplace_back(profile_.text(name));
    if (names.empty()) return;
    page.line({{std::string(kPlaceIndent, ' ') + "← " +
                join_within(names, " ← ", page.room(kPlaceIndent + 2), Last::if_it_fits)}});
  }

  const Listing& listing_;
  const Profile& profile_;
  const LockCaptions& captions_;
};

std::vector<std::string> next_steps(const Listing& listing, const LockGroup& group,
                                    const LockCaptions& captions) {
  std::vector<std::string> commands;
  if (!group.heaviest.empty() && group.heaviest[0].id) {
    const LockSummary& lock = group.heaviest[0];
    if (!captions.whole_stacks) {
      commands.push_back(
          listing.command("locks", "--lock " + shell_word(short_lock_name(lock.name))));
    }
    if (captions.to_see_releasers.empty()) {
      commands.push_back(listing.command(
          "why", fmt::format("--intervals 'FROM waits WHERE lock_id = {}'", lock.id.value_or(0))));
    }
  }
  if (captions.traced) commands.push_back(listing.command("locks", "--tree"));
  return commands;
}

void add_places(const Profile& profile, const std::vector<Place>& places, JsonWriter& json) {
  json.begin_array();
  for (const Place& place : places) {
    json.begin_object()
        .field("function", profile.text(place.function))
        .field("source", profile.text(place.source))
        .field("ns", place.ns)
        .field("threads", place.threads.size());
    add_frames(profile, place.path_ids.front(), json.key("frames"));
    json.end_object();
  }
  json.end_array();
}

}  // namespace

std::string short_lock_name(const std::string& name) {
  constexpr std::string_view kNameless = "(anonymous namespace)::";
  const std::size_t at = name.rfind(kNameless);
  return at == std::string::npos ? name : name.substr(at + kNameless.size());
}

std::string locks_text(const Listing& listing, const Profile& profile, const LockReport& report,
                       const LockCaptions& captions) {
  const LocksPage parts(listing, profile, captions);
  Page page = listing.begin();
  if (!captions.to_see_releasers.empty()) {
    page.paragraph(0, "Not seen: who released a lock, since this backend sees no wake-ups");
    page.remedy(2, captions.to_see_releasers);
  }
  if (report.contended.locks == 0) {
    page.line();
    page.paragraph(0,
                   report.other.locks == 0 ? "No thread waited for a lock."
                   : captions.has_stacks
                       ? "No thread waited for a lock of a kind that dwell knows."
                       : "Without stacks, a lock cannot be told from other futexes.",
                   style::kStrong);
  }
  // Where the known locks cost next to nothing, one that the program made itself may be the answer.
  const LockGroup& main = report.contended.ns >= report.other.ns / 10 && report.contended.locks > 0
                              ? report.contended
                              : report.other;
  constexpr std::size_t kStackLines = kLocksLines / 2;
  const auto add = [&](const std::string& heading, const LockGroup& group) {
    parts.add_group(heading, group, page);
    if (captions.whole_stacks) return parts.add_stacks(group, SIZE_MAX, page);
    if (&group == &main) return parts.add_stacks(group, kStackLines, page);
    if (&group == &report.contended) parts.add_stacks(group, 0, page);
  };
  add("Contended locks", report.contended);
  add("Semaphores, barriers and other futexes", report.other);
  add("Waiting for work: conditions and joins", report.for_work);
  if (report.short_waits > 0) {
    page.line();
    page.paragraph(0, "[short waits] on futexes: " + format_duration(report.short_waits));
  }
  return page.text() + dig_in(next_steps(listing, main, captions), listing.terminal);
}

std::string locks_json(const Profile& profile, const LockReport& report, bool has_releasers) {
  JsonWriter json;
  const auto add = [&](std::string_view key, const LockGroup& group) {
    json.key(key).begin_object().field("ns", group.ns).field("count", group.locks);
    json.key("locks").begin_array();
    for (const LockSummary& lock : group.heaviest) {
      json.begin_object()
          .field("lock_id", lock.id)
          .field("name", lock.name)
          .field("pid", lock.pid)
          .field("kind", lock.kind);
      add_fields(lock.waits, json);
      json.field("threads", lock.threads).field("unended", lock.unended);
      add_places(profile, lock.waiters, json.key("waiters"));
      if (has_releasers) {
        add_places(profile, lock.releasers, json.key("releasers"));
      } else {
        json.key("releasers").null();
      }
      json.end_object();
    }
    json.end_array().end_object();
  };
  json.begin_object();
  add("contended", report.contended);
  add("other", report.other);
  add("for_work", report.for_work);
  return json.field("short_waits_ns", report.short_waits).end_object().take();
}

}  // namespace dwell
