#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.h"
#include "model/frame_names.h"
#include "render/names.h"
#include "render/numbers.h"
#include "render/report_text.h"
#include "render/weights.h"

namespace dwell {
namespace {

constexpr std::size_t kReportLines = 40;
constexpr std::size_t kAmountWidth = 18;  // The width of amount().
constexpr std::size_t kCallersShown = 3;
constexpr std::size_t kMostFindings = 3;
constexpr std::size_t kLongestPlaceName = 60;  // In a sentence.

// Also for a pipe, where nothing else would cut a template's name of many hundred characters.
std::string brief_name(const Profile& profile, NameId name, std::size_t room = kLongestPlaceName) {
  return fit_name(profile.text(name), room);
}

std::string amount(const Profile& profile, Nanos ns, Nanos whole) {
  return fmt::format("{:>7} {:>8}  ", format_share(ns, whole),
                     format_weight(ns, profile.event().unit));
}

void write_event(const Profile& profile, const Overview& overview, Page& page) {
  const SampledEvent& event = profile.event();
  if (event.is_wall() && overview.other_events.empty()) return;
  page.paragraph(0, fmt::format("Event: {}, {} in all", describe_event(event),
                                format_weight(overview.states.total(), event.unit)));
  if (overview.other_events.empty()) return;
  page.paragraph(0, "Also, with --event: " + with_separators(overview.other_events));
}

// A file that tells no threads apart is read as one without a name.
bool knows_threads(const Profile& profile, const Overview& overview) {
  return overview.threads > 1 || profile.rows().empty() ||
         profile.thread(profile.rows().front().thread).named;
}

void write_origin(const Profile& profile, const Report& report, Page& page) {
  const Overview& overview = report.overview;
  const std::string target = overview.text("target");
  page.line({{overview.path, style::kStrong}, {target.empty() ? "" : ": " + target}});
  std::vector<std::string> facts;
  if (const Nanos duration = overview.number("duration_ns")) {
    facts.push_back(format_duration(duration));
  }
  if (knows_threads(profile, overview)) {
    facts.push_back(counted(overview.threads, "thread"));
    if (overview.processes > 0)
      facts.back() += " in " + counted(overview.processes, "process", "processes");
  }
  if (const std::string backend = overview.text("backend"); !backend.empty()) {
    facts.push_back(backend + " backend");
    if (const auto frequency = overview.number("frequency")) {
      facts.back() += fmt::format(" at {} Hz", frequency);
    }
  }
  if (!facts.empty()) page.paragraph(0, with_separators(facts));
  write_event(profile, overview, page);
  if (const std::string reason = overview.text("saved_because"); !reason.empty()) {
    page.paragraph(0, "Saved because " + reason);
  }
  if (!report.options.filters.empty()) page.paragraph(0, "Selected: " + report.options.filters);
}

void write_gaps(const Profile& profile, const Report& report, Page& page) {
  const Overview& overview = report.overview;
  if (const std::string blind_to = overview.text("blind_to"); !blind_to.empty()) {
    page.paragraph(0, "Not seen: " + blind_to);
  }
  if (!overview.text("source_format").empty() && !profile.rows().empty() &&
      lack_stacks(profile, profile.rows())) {
    page.paragraph(0, "Not seen: stacks, so the time is listed by thread");
  }
  if (const Nanos min_wait = overview.number("min_wait_ns")) {
    page.paragraph(0, "Waits under " + format_duration(min_wait) + " were kept only as a total");
  }
  const std::int64_t frequency = overview.number("frequency");
  const Nanos widest = overview.number("widest_period_ns");
  if (frequency > 0 && widest / 2 >= kSecond / frequency) {
    page.paragraph(0, "To keep its cost down, sampling slowed to as little as one stack in " +
                          format_duration(widest));
  }
  if (const std::int64_t estimated = overview.number("estimated_stacks"); estimated > 0) {
    page.paragraph(0, "Estimated from nearby observations: " + counted(estimated, "stack"));
  }
  if (percent(report.truncated, profile.total()) >= 1) {
    page.paragraph(0,
                   "Cut short: the stacks of " + format_share(report.truncated, profile.total()) +
                       (profile.event().is_wall() ? " of the time" : " of the weight") +
                       ", shown under [truncated]",
                   style::kWarning);
  }
  for (const Loss& loss : overview.losses) {
    page.paragraph(0, fmt::format("Lost: {} ({})", loss.cause, with_commas(loss.count)),
                   style::kWarning);
    page.remedy(2, loss.remedy);
  }
}

void write_finding(const Profile& profile, const Finding& finding, Page& page) {
  std::string title = finding.title;
  if (finding.path_id) {
    const NameId function = own_function(profile, profile.stack(*finding.path_id));
    const std::size_t room = page.room(kAmountWidth + title.size() + 4);
    if (profile.kind(function) != FrameKind::marker) {
      title += " in " + brief_name(profile, function, room);
    }
  }
  page.line({{fmt::format("{:>16}  ", format_duration(finding.ns))}, {title, style::kStrong}});
  page.paragraph(kAmountWidth, finding.summary);
  page.command(kAmountWidth, finding.command);
}

void write_findings(const Profile& profile, const Report& report, Page& page) {
  const std::vector<Finding>& findings = report.findings;
  if (findings.empty()) return;
  page.line();
  const std::string some =
      findings.size() > kMostFindings
          ? fmt::format("; {} more in --format json", findings.size() - kMostFindings)
          : "";
  page.line({{"Findings", style::kHeading}, {" (by thread time lost" + some + ")"}});
  for (std::size_t i = 0; i < std::min(findings.size(), kMostFindings); ++i) {
    write_finding(profile, findings[i], page);
  }
}

void write_states(const Profile& profile, const Report& report, Page& page) {
  const StateTimes& states = report.overview.states;
  page.line();
  page.line(
      {{profile.event().is_wall() ? "Time by state" : "By state", style::kHeading},
       {fmt::format(" ({} over all threads{})", format_weight(states.total(), profile.event().unit),
                    report.options.exact_totals ? "" : ", from samples")}});
  const auto longest_bar =
      static_cast<double>(std::min<std::size_t>(40, page.room(kAmountWidth + 11)));
  for (const State state : kStates) {
    if (states[state] == 0) continue;
    std::string bar;
    const long length = std::lround(percent(states[state], states.total()) * longest_bar / 100);
    for (long i = 0; i < length; ++i) bar += "■";
    page.line({{amount(profile, states[state], states.total())},
               {fmt::format("{:<11}{}", name_of(state), bar), style::of(state)}});
  }
}

std::string callee_text(const Profile& profile, const Place& place,
                        std::size_t room = kLongestPlaceName) {
  return place.callee == NameId::none ? "" : " → " + brief_name(profile, place.callee, room);
}

std::string threads_text(const Profile& profile, const Place& place) {
  std::string names = thread_names(profile, place.threads);
  if (place.threads.size() == 1) return names;
  const bool alike = names.find(", ") == std::string::npos;
  return with_commas(place.threads.size()) + (alike ? " × " : " threads: ") + names;
}

bool goes_by_threads(const Profile& profile, const Place& place) {
  return profile.text(place.function) == frame_names::kNoStack &&
         profile.thread(place.threads.front()).named && lack_stacks(profile, profile.rows());
}

std::string count_text(const Place& place) {
  const WaitFacts& facts = *place.waits;
  const std::int64_t count = std::max(1LL, std::llround(facts.count));
  std::string text = (facts.estimated ? "about " : "") + counted(count, "wait");
  if (count > 1) {
    text += " of " + format_duration(std::llround(static_cast<double>(place.ns) / facts.count));
  }
  // The longest wait includes the sleep before it, which says nothing of the wait for a CPU.
  if (count > 1 && !wants_cpu(place.state) && facts.longest / 2 > place.ns / count) {
    text += " (longest " + format_duration(facts.longest) + ")";
  }
  if (facts.unended >= count) return text + ", still waiting at the end";
  return text;
}

std::string waker_text(const Profile& profile, const WaitFacts& facts) {
  std::string waker = facts.waker_kind;
  if (waker == name_of(WakerKind::thread)) {
    waker = facts.waker_threads.empty() ? "a thread that was not recorded" : facts.waker_threads;
  } else {
    waker = waker == name_of(WakerKind::irq)     ? "an interrupt"
            : waker == name_of(WakerKind::timer) ? "a timer"
                                                 : "the " + waker;
  }
  if (facts.waker_function != NameId::none)
    waker += " in " + brief_name(profile, facts.waker_function);
  const bool always = facts.waker_share >= 0.95;
  return (always ? "" : fmt::format("{:.0f}% ", 100 * facts.waker_share)) + "ended by " + waker;
}

void write_wait(const Profile& profile, const Place& place, Page& page) {
  std::string text;
  if (place.state == State::runnable) text = " but without a CPU";
  if (place.state == State::throttled) text = " by a CPU limit";
  std::string waker;
  if (place.waits) {
    const WaitFacts& facts = *place.waits;
    if (!facts.syscall.empty()) text += " in " + facts.syscall;
    if (!facts.lock.empty()) text += " on " + fit_name(facts.lock, kLongestPlaceName);
    if (facts.locks > 1) text += fmt::format(" and {} more", with_commas(facts.locks - 1));
    text += ": " + count_text(place);
    if (facts.waker_share >= 0.01) waker = waker_text(profile, facts);
  }
  const std::string state(name_of(place.state));
  const auto fits = [&](const std::string& line) {
    return display_width(printable(state + line)) <= page.room(kAmountWidth);
  };
  if (!waker.empty() && fits(text + ", " + waker)) text += ", " + std::exchange(waker, "");
  if (fits(text)) {
    page.line({{std::string(kAmountWidth, ' ')}, {state, style::of(place.state)}, {text}});
  } else if (const std::size_t colon = text.rfind(": ");
             colon != std::string::npos && !page.fits(kAmountWidth, state + text)) {
    page.paragraph(kAmountWidth, state + text.substr(0, colon + 1));
    page.paragraph(kAmountWidth + 2, text.substr(colon + 1));
  } else {
    page.paragraph(kAmountWidth, state + text);
  }
  if (!waker.empty()) page.paragraph(kAmountWidth, waker);
}

void write_callers(const Profile& profile, const Place& place, Page& page) {
  constexpr std::size_t kShareWidth = 6;
  // Chains that differ only beyond the edge share a line.
  std::vector<std::pair<std::string, Nanos>> lines;
  const std::size_t room =
      page.room(kAmountWidth + 2 + (place.callers.size() > 1 ? kShareWidth : 0));
  for (const Place::Callers& callers : place.callers) {
    if (callers.names.empty()) continue;
    if (!lines.empty() && percent(callers.ns, place.ns) < 1) break;
    std::vector<std::string_view> names;
    names.reserve(callers.names.size());
    for (const NameId name : callers.names) names.emplace_back(profile.text(name));
    const std::string text = shorten(join_within(names, " ← ", room, Last::if_it_fits), room);
    const auto same = std::find_if(lines.begin(), lines.end(),
                                   [&](const auto& line) { return line.first == text; });
    (same != lines.end() ? *same : lines.emplace_back(text, 0)).second += callers.ns;
  }
  std::stable_sort(lines.begin(), lines.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  for (std::size_t i = 0; i < std::min(lines.size(), kCallersShown); ++i) {
    const auto& [text, ns] = lines[i];
    const double part = percent(ns, place.ns);
    if (i > 0 && part < 10) break;
    const std::string share = part < 95 ? format_share(ns, profile.total()) + " " : "";
    page.line({{std::string(kAmountWidth, ' ') + share + "← "}, {text}});
  }
}

// In a narrow terminal the threads give way first, and then the line number.
void write_headline(const Profile& profile, const Report& report, const Place& place, Page& page) {
  if (goes_by_threads(profile, place)) {
    return page.line({{amount(profile, place.ns, profile.total())},
                      {threads_text(profile, place), style::kStrong}});
  }
  const std::size_t room = page.room(kAmountWidth);
  // The program's own function comes first, and what it called keeps a third of the room.
  const std::size_t wanted = display_width(brief_name(profile, place.function, room)) + 3;
  const std::size_t left = std::max(room - std::min(room, wanted), room / 3);
  const std::string callee = callee_text(profile, place, std::min(left, kLongestPlaceName));
  const std::string function =
      brief_name(profile, place.function, room - std::min(room, display_width(callee)));
  std::string notes;
  const auto note = [&](const std::string& text) {
    if (page.fits(kAmountWidth, function + callee + notes + "  " + text)) notes += "  " + text;
  };
  if (place.source != NameId::none) note(profile.text(place.source));
  if (report.overview.threads > 1) note("[" + threads_text(profile, place) + "]");
  page.line({{amount(profile, place.ns, profile.total())},
             {function, style::kStrong},
             {callee},
             {notes, style::kFaint}});
}

// As many places as fit in `lines`, and one at least.
Page places_within(const Profile& profile, const Report& report, const std::vector<Place>& places,
                   std::size_t lines, const Page& like) {
  Page all = like.blank_copy();
  bool has_queued = false;
  for (const Place& place : places) {
    // Threads lose their CPU where they run, so more of these would only repeat that list.
    const bool repeats = wants_cpu(place.state) && !report.places.running.empty();
    if (repeats && std::exchange(has_queued, true)) continue;
    Page one = like.blank_copy();
    write_headline(profile, report, place, one);
    if (place.state != State::running) write_wait(profile, place, one);
    write_callers(profile, place, one);
    if (all.lines() > 0 && all.lines() + one.lines() > lines) break;
    all.append(one);
  }
  return all;
}

void write_section(const std::string& heading, const Page& body, Page& page) {
  if (body.lines() == 0) return;
  page.line();
  page.line({{heading, style::kHeading}});
  page.append(body);
}

// The threads' names say more than no stack, or than an address in a stripped program.
std::string idle_text(const Profile& profile, const Place& place) {
  if (goes_by_threads(profile, place)) return thread_names(profile, place.threads);
  const bool named = profile.text(place.function).find("+0x") == std::string::npos;
  return (named ? brief_name(profile, place.function) : thread_names(profile, place.threads)) +
         callee_text(profile, place);
}

Page idle_line(const Profile& profile, const Report& report, const Page& like) {
  Page page = like.blank_copy();
  if (profile.idle() == 0) return page;
  std::string text = counted(static_cast<std::int64_t>(report.idle_threads), "thread") + ": ";
  const char* separator = "";
  std::set<std::string> named;
  for (const Place& place : report.places.idle) {
    const std::string name = idle_text(profile, place);
    if (!named.insert(name).second) continue;
    const std::string next = printable(separator + name);
    const bool fits =
        *separator == '\0' || display_width(text + next) + 3 <= page.room(kAmountWidth);
    text += fits ? next : ", …";
    if (!fits) break;
    separator = ", ";
  }
  page.line({{amount(profile, profile.idle(), profile.total())}, {text}});
  return page;
}

}  // namespace

void write_first_screen(const Profile& profile, const Report& report, Page& page) {
  constexpr std::size_t kHeadingLines = 2;
  constexpr std::size_t kFewestLines = 16;
  write_origin(profile, report, page);
  write_gaps(profile, report, page);
  write_findings(profile, report, page);
  if (profile.has_states() && report.overview.states.total() > 0) {
    write_states(profile, report, page);
  }

  const Page idle = idle_line(profile, report, page);
  const std::size_t taken = page.lines() + (2 + idle.lines()) * kHeadingLines + idle.lines();
  const std::size_t lines = kReportLines - std::min(taken, kReportLines - kFewestLines);
  const auto within = [&](const std::vector<Place>& places, std::size_t used) {
    return places_within(profile, report, places, lines - std::min(lines, used), page);
  };
  // Waits take more lines each, so they get two thirds, and either list what the other leaves.
  const Page waiting =
      within(report.places.waiting, within(report.places.running, lines * 2 / 3).lines());
  write_section(profile.has_states() ? "Running" : "Heaviest",
                within(report.places.running, waiting.lines()), page);
  write_section("Waiting", waiting, page);
  write_section("Waiting for work (--idle unfolds it)", idle, page);
}

}  // namespace dwell
