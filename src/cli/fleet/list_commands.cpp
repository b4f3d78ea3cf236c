// The fleet commands that print one of the server's lists.
#include "cli/fleet/inquiry.h"

namespace dwell {

Command fleet_top_command() {
  return {
      .name = "fleet top",
      .summary = "List a fleet's most expensive stacks",
      .description =
          "Sums each stack over all hosts, with the number of hosts that have it. For waits it "
          "gives "
          "their count, p99 and maximum too. Counts of short waits are estimates.",
      .options = with_list_options({{"--by", "LABEL", "Split each stack by this label's values."}}),
      .examples = {{"dwell fleet top --min-wait 100ms --since 24h", "Sum the day's long waits."},
                   {"dwell fleet top --state running --match executable=nginx --by release",
                    "See where each release spends its CPU time."}},
      .run = [](const Arguments& arguments) {
        Inquiry inquiry(arguments);
        inquiry.pass("by");
        return inquiry.print("top", 15, fleet::top_text);
      }};
}

Command fleet_diff_command() {
  return {
      .name = "fleet diff",
      .summary = "Compare releases, kernels, groups of hosts or periods",
      .description =
          "Divides each stack's weight by the time for which its side was watched, and ranks the "
          "differences by size. Those within the noise from host to host are marked, and come "
          "last.\n\n"
          "Without a label to compare by, the period is compared with the one before it.",
      .options = with_list_options(
          {{"--before",
            "KEY=VALUE",
            "The earlier side. Alone, it is compared with the rest.",
            {},
            true},
           {"--after", "KEY=VALUE", "The later side. Likewise.", {}, true},
           {"--by", "LABEL", "Compare the two values of this label."},
           {"--earlier", "DURATION", "Take the earlier side from this long before the period."}}),
      .examples = {{"dwell fleet diff --before release=2.3 --after release=2.4",
                    "See what a release changed."},
                   {"dwell fleet diff --after host=db7 --match executable=postgres",
                    "Compare one host with the others."},
                   {"dwell fleet diff --since 1h --earlier 1d",
                    "Compare this hour with the same one yesterday."}},
      .run = [](const Arguments& arguments) {
        Inquiry inquiry(arguments);
        for (const char* name : {"before", "after", "by"}) inquiry.pass(name);
        if (const auto shift = arguments.duration("--earlier"))
          inquiry.parameters["earlier"] = std::to_string(*shift);
        return inquiry.print("diff", 10, fleet::diff_text);
      }};
}

Command fleet_outliers_command() {
  return {.name = "fleet outliers",
          .summary = "Find rare stalls, new stacks and odd hosts",
          .description =
              "Lists the stacks whose waits are rare and long, those that are new, and the hosts "
              "that are "
              "unlike their peers. Each comes with its longest single waits: host, time, thread "
              "and waker.",
          .options = with_list_options({}),
          .examples = {{"dwell fleet outliers --since 24h", "Find the day's stalls."}},
          .run = [](const Arguments& arguments) {
            return Inquiry(arguments).print("outliers", 5, fleet::outliers_text);
          }};
}

Command fleet_waits_command() {
  return {.name = "fleet waits",
          .summary = "List single long waits",
          .description =
              "Lists the waits that the agents kept whole, longest first, each with its host, "
              "time, thread, "
              "stack, waker and any flight recording. The json has the whole stacks.",
          .options = with_list_options({}),
          .examples = {{"dwell fleet waits --match host=db7 --from 14:00 --to 14:10",
                        "See what stalled on one host."}},
          .run = [](const Arguments& arguments) {
            return Inquiry(arguments).print("waits", 15, fleet::waits_text);
          }};
}

Command fleet_labels_command() {
  return {.name = "fleet labels",
          .summary = "List the labels in use, and their values",
          .description = "Shows what --match and --by can be given.",
          .options = with_list_options({}),
          .examples = {{"dwell fleet labels --since 1h", "See who reports."}},
          .run = [](const Arguments& arguments) {
            return Inquiry(arguments).print("labels", 20, fleet::labels_text);
          }};
}

}  // namespace dwell
