#include "render/fleet/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/units.h"
#include "base/shell.h"
#include "base/text.h"
#include "render/listing.h"
#include "render/names.h"
#include "render/numbers.h"
#include "render/weights.h"

namespace dwell::fleet {
namespace {

constexpr std::string_view kTime = "nanoseconds";

std::string length_of(const Json& ns) {
  return ns.is_null() ? "" : format_amount(ns.real(), kTime);
}

std::string share_of(double part, double whole) {
  constexpr double kWhole = 1e12;
  return whole > 0 ? format_share(std::llround(std::clamp(part / whole, -1e3, 1e3) * kWhole),
                                  std::llround(kWhole))
                   : "";
}

// A page about one answer.
class Sheet {
 public:
  explicit Sheet(const Captions& captions) : page(captions.terminal), captions_(captions) {}

  Page page;

  void introduce(const Json& subject, const std::string& title = {}) {
    unit_ = subject["unit"].text();
    page.paragraph(0, title + describe_subject(subject, captions_), style::kStrong);
    for (const Json& loss : subject["losses"].items()) {
      page.paragraph(2, fmt::format("Lost: {}: {}", loss["cause"].text(), loss["count"].text()),
                     style::kWarning);
    }
    std::vector<std::string> others = subject["events"].texts();
    std::erase(others, subject["event"].text());
    if (others.empty() && subject["event"].text() == "wall") return;
    page.paragraph(
        2, fmt::format("Event: {}{}", subject["event"].text(),
                       others.empty() ? "" : "; --event also takes " + with_separators(others)));
  }

  std::string amount(double weight) const { return format_amount(weight, unit_); }
  std::string rate(double weight) const { return amount(weight) + "/s"; }
  std::string moment(const Json& ts) const { return captions_.format_moment(ts.integer()); }

  void add_stack(std::size_t indent, const Json& stack) {
    std::vector<std::string> names = stack["summary"].texts();
    for (std::string& name : names) name = printable(name);
    page.line({{std::string(indent, ' ')},
               {join_within({names.begin(), names.end()}, " \u2190 ", page.room(indent),
                            Last::if_it_fits)}});
  }

  // Each row that has a stack is followed by it.
  void add_table(const Table& table, const std::vector<std::optional<Json>>& stacks) {
    const std::string text = table.text({captions_.terminal.width}, 2);
    const std::vector<std::string_view> lines = split(text, '\n');
    page.line({{std::string(lines.at(0)), style::kStrong}});
    for (std::size_t row = 0; row < stacks.size(); ++row) {
      page.line({{std::string(lines.at(row + 1))}});
      if (const std::optional<Json>& stack = stacks[row]) add_stack(6, *stack);
    }
  }

  void add_wait(std::size_t indent, const Json& wait, bool with_stack) {
    const std::string call =
        wait["syscall"].text().empty() ? "" : fmt::format(" in {}", wait["syscall"].text());
    page.paragraph(indent,
                   fmt::format("{}{} on {} at {}: {} (tid {}), {}{}", length_of(wait["dur"]),
                               wait["ended"].truth() ? "" : " and still open", wait["host"].text(),
                               moment(wait["ts"]), wait["thread"].text(), wait["tid"].text(),
                               wait["state"].text(), call));
    if (with_stack) add_stack(indent + 4, wait);
    if (const Json waker = wait["waker"]; !waker.is_null()) {
      const std::string_view kind = waker["kind"].text();
      const bool known = !waker["tid"].is_null();
      page.paragraph(indent + 2, known ? fmt::format("woken by {} (tid {})", waker["thread"].text(),
                                                     waker["tid"].text())
                                 : kind == "thread" ? "woken by a thread that was not recorded"
                                                    : fmt::format("woken by: {}", kind));
      if (known && !waker["summary"].is_null()) add_stack(indent + 4, waker);
    }
    if (wait["has_flight"].truth()) {
      page.paragraph(indent + 2, fmt::format("it has a flight recording: {}", wait["id"].text()));
      if (!std::exchange(has_flight_, true)) {
        commands_.insert(commands_.begin(),
                         fmt::format("dwell fleet flight {} -o stall.dwell{}",
                                     shell_word(wait["id"].text()), captions_.server));
      }
    }
  }

  void suggest(const std::string& words) {
    const std::string command = "dwell fleet " + words + captions_.filters + captions_.server;
    if (std::ranges::count(commands_, command) == 0) commands_.push_back(command);
  }
  std::string finish() const {
    return page.text() + (commands_.empty() ? "" : dig_in(commands_, captions_.terminal));
  }

 private:
  const Captions& captions_;
  std::string unit_;
  std::vector<std::string> commands_;
  bool has_flight_ = false;
};

std::string stack_option(const Json& stack) {
  return "--stack " + shell_word(stack["stack"].text());
}

std::string change_cell(const Json& change) {
  const double before = change["before"].real();
  if (before == 0) return "new";
  return change["after"].real() == 0
             ? "gone"
             : fmt::format("{:+.1f}%", 100 * change["effect"].real() / before);
}

std::string_view verdict_on(const Json& change) {
  if (change["within_noise"].is_null()) return "noise unknown";
  if (change["within_noise"].truth()) return "within noise";
  return change["effect"].real() > 0 ? "MORE" : "LESS";
}

}  // namespace

std::string format_amount(double weight, std::string_view unit) {
  const WeightUnit known = unit_named(std::string(unit));
  const double size = std::abs(weight) * static_cast<double>(known.scale);
  const std::string sign = weight < 0 ? "-" : "";
  if (known.kind == WeightUnit::Kind::time && size >= 999.5e9) {
    const auto [name, length] = size < 2 * 3600e9     ? std::pair("min", 60e9)
                                : size < 100 * 3600e9 ? std::pair("h", 3600e9)
                                                      : std::pair("d", 86400e9);
    const double count = size / length;
    return count < 99.95 ? fmt::format("{}{:.{}f} {}", sign, count, count < 9.995 ? 2 : 1, name)
                         : fmt::format("{}{} {}", sign, with_commas(std::llround(count)), name);
  }
  if (size >= 9e18 ||
      (known.kind == WeightUnit::Kind::count && size < 100 && size != std::floor(size))) {
    return fmt::format("{:.3g}", weight);
  }
  return sign + format_weight(std::llround(size), {known.name, known.kind});
}

std::string describe_subject(const Json& subject, const Captions& captions) {
  if (subject["hosts"].integer() == 0) return "No hosts";
  const auto moment = [&](const char* key) {
    const std::string text = captions.format_moment(subject[key].integer());
    return text.substr(0, text.rfind('.'));
  };
  const std::string from = moment("from");
  std::string to = moment("to");
  if (const std::size_t space = to.find(' '); from.starts_with(to.substr(0, space)))
    to.erase(0, space + 1);
  return fmt::format("{}, {} to {}; {} watched", counted(subject["hosts"].integer(), "host"), from,
                     to, length_of(subject["observed_ns"]));
}

std::string top_text(const Json& answer, const Captions& captions) {
  constexpr std::size_t kGroups = 6;
  Sheet sheet(captions);
  sheet.introduce(answer);
  const double whole = answer["total"].real();
  std::string note = fmt::format("{} in {}", sheet.amount(whole),
                                 counted(answer["stack_count"].integer(), "stack"));
  if (answer["min_wait_ns"].integer() > 0)
    note += ", in waits from " + length_of(answer["min_wait_ns"]) + " up";
  if (answer["idle"].real() > 0 && captions.filters.find("--idle") == std::string::npos) {
    note +=
        fmt::format("; --idle adds {} of waiting for work", sheet.amount(answer["idle"].real()));
  }
  add_heading("Most expensive", note, sheet.page);
  const std::vector<Json> all = answer["stacks"].items();
  if (all.empty()) return sheet.finish();

  Table table({{"Total", kRight},
               {"Share", kRight},
               {"Hosts", kRight},
               {"Count", kRight},
               {"p99", kRight},
               {"Max", kRight},
               {"Stack"}});
  std::vector<std::optional<Json>> stacks;
  const auto add_row = [&](const Json& cost, std::string what) {
    table.add({sheet.amount(cost["total"].real()), share_of(cost["total"].real(), whole),
               with_commas(cost["hosts"].integer()),
               cost["count"].is_null() ? "" : format_count(cost["count"].real(), false),
               length_of(cost["p99_ns"]), length_of(cost["max_ns"]), std::move(what)});
  };
  for (const Json& stack : all) {
    add_row(stack, fmt::format("{} {}", stack["stack"].text(), stack["state"].text()));
    stacks.emplace_back(stack);
    const std::vector<Json> groups = stack["groups"].items();
    const std::size_t shown = std::min(groups.size(), all.size() == 1 ? groups.size() : kGroups);
    for (const Json& group : std::span(groups).first(shown)) {
      add_row(group, fmt::format("  {}={}", answer["by"].text(), group["value"].text()));
      stacks.emplace_back();
    }
    if (const std::int64_t more = stack["group_count"].integer() - static_cast<std::int64_t>(shown);
        more > 0) {
      table.add({"", "", "", "", "", "", fmt::format("  and {} more", with_commas(more))});
      stacks.emplace_back();
    }
  }
  sheet.add_table(table, stacks);
  add_remainder(answer["stack_count"].integer(), all.size(), sheet.page);
  if (captions.filters.find("--stack") == std::string::npos)
    sheet.suggest("top --by host " + stack_option(all[0]));
  sheet.suggest("waits");
  return sheet.finish();
}

std::string diff_text(const Json& answer, const Captions& captions) {
  Sheet sheet(captions);
  sheet.introduce(answer["before"], fmt::format("Before ({}): ", answer["before"]["title"].text()));
  sheet.introduce(answer["after"], fmt::format("After ({}): ", answer["after"]["title"].text()));
  const Json overall = answer["overall"];
  const std::int64_t findings = answer["findings"].integer();
  const std::vector<Json> all = answer["stacks"].items();
  add_heading(overall["noise"].is_null() ? "With one host on a side, the noise is unknown"
              : findings == 0            ? "No stack differs by more than host-to-host noise"
                                         : counted(findings, "stack differs", "stacks differ") +
                                    " by more than host-to-host noise",
              "for each second that a host was watched", sheet.page);
  if (all.empty()) return sheet.finish();
  Table table({{"Effect", kRight},
               {"Change", kRight},
               {"Before", kRight},
               {"Noise", kRight},
               {"Verdict"},
               {"Stack"}});
  std::vector<std::optional<Json>> stacks;
  const auto add_row = [&](const Json& change, std::string what) {
    const double effect = change["effect"].real();
    table.add({(effect > 0 ? "+" : "") + sheet.amount(effect), change_cell(change),
               sheet.amount(change["before"].real()),
               change["noise"].is_null() ? "" : sheet.amount(change["noise"].real()),
               std::string(verdict_on(change)), std::move(what)});
  };
  for (const Json& stack : all) {
    add_row(stack, fmt::format("{} {}", stack["stack"].text(), stack["state"].text()));
    stacks.emplace_back(stack);
  }
  add_row(overall, "all " + counted(answer["stack_count"].integer(), "stack"));
  stacks.emplace_back();
  sheet.add_table(table, stacks);
  if (findings > 0 && captions.filters.find("--stack") == std::string::npos)
    sheet.suggest("top --by host " + stack_option(all[0]));
  return sheet.finish();
}

std::string outliers_text(const Json& answer, const Captions& captions) {
  Sheet sheet(captions);
  sheet.introduce(answer);
  const auto add_list = [&](const char* key, const std::string& heading, const std::string& note,
                            const auto& describe) {
    const std::vector<Json> items = answer[key].items();
    add_heading(heading, items.empty() ? "none" : note, sheet.page);
    for (const Json& item : items) {
      sheet.page.paragraph(2,
                           fmt::format("{}; {}, stack {}", describe(item), item["state"].text(),
                                       item["stack"].text()),
                           style::kStrong);
      sheet.add_stack(6, item);
      for (const Json& wait : item["waits"].items()) sheet.add_wait(4, wait, false);
    }
    if (items.empty() || captions.filters.find("--stack") != std::string::npos) return;
    sheet.suggest((items[0]["waits"].items().empty() ? "top --by host " : "waits ") +
                  stack_option(items[0]));
  };
  add_list("rare", "Rare and long", "the most surprising first", [](const Json& item) {
    const std::int64_t alike = item["like_longest"].integer();
    const std::int64_t shorter = item["count"].integer() - alike;
    return fmt::format("{}{}{}", length_of(item["max_ns"]),
                       alike == 1 ? ", once" : ", " + counted(alike, "time"),
                       shorter > 0 ? fmt::format(" (and {} far shorter)", with_commas(shorter))
                                   : " on " + counted(item["hosts"].integer(), "host"));
  });
  add_list("new", "New stacks", "not seen before " + sheet.moment(answer["new_since"]),
           [&](const Json& item) {
             return fmt::format("{} on {} since {}", sheet.amount(item["total"].real()),
                                counted(item["hosts"].integer(), "host"),
                                sheet.moment(item["first_seen"]));
           });
  add_list("odd_hosts", "Hosts unlike their peers", "those that run the same executable",
           [&](const Json& item) {
             return fmt::format("{}: {}, against {} on {} with {}", item["host"].text(),
                                sheet.rate(item["rate"].real()), sheet.rate(item["usual"].real()),
                                counted(item["peers"].integer(), "peer"),
                                item["executable"].text());
           });
  return sheet.finish();
}

std::string waits_text(const Json& answer, const Captions& captions) {
  Sheet sheet(captions);
  sheet.introduce(answer);
  const std::vector<Json> waits = answer["waits"].items();
  add_heading("Longest waits",
              waits.empty() ? "none lasted as long as the agents' --keep-over" : "", sheet.page);
  for (const Json& wait : waits) sheet.add_wait(2, wait, true);
  return sheet.finish();
}

std::string labels_text(const Json& answer, const Captions& captions) {
  Sheet sheet(captions);
  sheet.introduce(answer);
  Table table({{"Label"}, {"Values", kRight}, {"Such as"}});
  for (const Json& label : answer["labels"].items()) {
    table.add({std::string(label["key"].text()), with_commas(label["count"].integer()),
               with_separators(label["values"].texts())});
  }
  return sheet.finish() + "\n" + table.text(captions.terminal, 2);
}

}  // namespace dwell::fleet
