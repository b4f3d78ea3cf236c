// Usage: generate_reference commands|sql|api|fleet-api
//
// Prints that page of docs/. See scripts/generate-docs.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings.h"
#include "analysis/selection.h"
#include "analysis/sql_catalog.h"
#include "cli/help.h"
#include "recordings/builder.h"
#include "support/scratch.h"
#include "web/fleet/route.h"
#include "web/route.h"

namespace dwell::test {
namespace {

constexpr std::string_view kCommandsIntroduction = R"(
Results go to stdout; progress, warnings and errors to stderr. The exit status is 0, 1 for a
failure, or 2 for wrong usage; `record -- COMMAND` exits with the command's status. Durations carry
a unit: `50us`, `10ms`, `2s`, `1h`.
)";

constexpr std::string_view kSqlIntroduction = R"(
`dwell sql FILE QUERY` runs DuckDB's SQL on a recording. Times are integer nanoseconds, and `ts`
counts from the start of the recording. A `state` is `running`, `runnable`, `throttled`, `sleeping`
(interruptible), `blocked` (uninterruptible), `iowait`, `stopped` or `unknown`.

The filters (`--pid`, `--state`, `--from` and the others) narrow `threads`, `thread_time`, `samples`,
`waits` and the tables of a trace. `all_threads`, `all_samples` and so on keep every row.

## Examples

The functions in which most time was spent off the CPU:

```sql
SELECT list_filter(frames, lambda name: NOT ends_with(name, '_[k]'))[-1] AS function,
       sum(weight) / 1e6 AS ms
FROM samples JOIN stacks USING (stack_id)
WHERE state <> 'running' GROUP BY ALL ORDER BY ms DESC LIMIT 10;
```

The number and the mean length of waits, by system call:

```sql
SELECT syscall, round(sum(count)) AS waits, sum(weight) / sum(count) / 1e3 AS mean_us
FROM waits GROUP BY ALL ORDER BY waits DESC;
```

Who woke whom:

```sql
SELECT waker.name AS waker, sleeper.name AS woken, round(sum(count)) AS times
FROM waits JOIN threads sleeper USING (thread_id)
JOIN threads waker ON waker.thread_id = waker_thread_id
GROUP BY ALL ORDER BY times DESC;
```

## Output

| `--format` | Form | NULL |
|---|---|---|
| `table` | Aligned columns, with a new header every 50,000 rows. On a terminal, text that does not fit is cut. | `NULL` |
| `csv` | RFC 4180, with a header. | an empty field; empty text is `""` |
| `tsv` | A header and one line a row. Tab, newline, carriage return and backslash are `\t`, `\n`, `\r` and `\\`. | an empty field |
| `json` | An array with an object for each row. Lists, structs and maps keep their shape. | `null`, as are NaN and infinity |

In `csv` and `tsv`, text that a spreadsheet would run as a formula gets a leading `'`: it begins with
`=`, `+`, `-` or `@`, and is no number. In a table, and in any format on a terminal, control
characters are escaped.

## The prompt

Without a query, `dwell sql` opens a prompt. A statement ends with `;`, and Ctrl-C cancels a line or
a query. `.tables` lists the tables, `.schema NAME` describes one, `.format` changes the format, and
`.quit` or Ctrl-D leaves. The history is `dwell/sql_history` in `$XDG_STATE_HOME` or
`~/.local/state`. Piped input runs as a script, up to its first failure. Tables that you create live
in memory.

## Tables and views
)";

constexpr std::string_view kApiIntroduction = R"(
The [browser view](ui.md) gets all its data from these routes, and scripts can too. They lie below
the URL that `dwell ui` prints, which ends in the token and a slash.

```
dwell ui --no-open >url &
curl "$(head -1 url)api/latency?of=runqueue&from=2s&to=3s"
curl "$(head -1 url)api/sql" --data-urlencode 'query=FROM threads'
```

Every route takes GET and POST. Parameters go in the URL (up to 8 KB) or in a form-encoded body (up
to 1 MB), and an empty one counts as absent. Times are nanoseconds from the start of the recording.
Requests run in parallel, and one whose client hangs up is stopped. The server keeps the last 64 MB
of answers.

A failure is `{"error": CAUSE, "remedy": TEXT}`.

| Status | Means |
|---|---|
| 400 | A parameter is wrong or unknown. |
| 403 | The token, `Host` or `Origin` is wrong. |
| 404 | There is no such route. |
| 409 | A later request took its `slot`. |
| 413, 414 | The body or the URL is too long. |
| 422 | The recording cannot answer this, or the user's query failed. |

## Shared parameters
)";

constexpr std::string_view kFleetApiIntroduction = R"(
The `fleet` commands and the server's browser view get all their data from these routes, and
`--format json` prints their answers. A token goes in the header `Authorization: Bearer TOKEN`. A
failure is `{"error": CAUSE, "remedy": TEXT}`.

## Uploads

`POST /upload` takes the message of [upload.proto](../src/upload/upload.proto) in one zstd frame, and
answers `{"upload": ID, "repeated": BOOLEAN}` once it is durable. The id is a hash of the message, so
the same one counts once. The header `Dwell-Clock` may give the sender's time, in nanoseconds since
1970; if that is over 2 s off, the upload's times are moved by the difference. An upload without a
start, or with one in the future, is taken to have just ended.

| Status | Means | The sender |
|---|---|---|
| 200 | It is stored, now or earlier. | forgets it |
| 413, 422 | It is beyond a [limit](fleet-deployment.md#limits), or malformed. | drops and counts it |
| 401, 403 | The token is wrong. | keeps it |
| 409 | Its format is newer than the server. | keeps it |
| 429 | Its host sends too many. | waits for `Retry-After` |
| 503 | The store cannot be written. | tries again |

## Questions

Each takes GET or POST, as the [routes of `dwell ui`](api.md) do. A wrong parameter gives 400, and a
store that cannot answer in full gives 503. Times are nanoseconds since 1970, and weights are exact
integers that can exceed 64 bits.

Every answer says what it covers: the number of `hosts`, the time `observed_ns` on all of them, `from`
and `to`, the `min_wait_ns` that was applied, the `event` with its `unit`, all `events`, and `losses`.
A stack has its id as `stack`, a `state`, whether it is a wait `for_work`, its `frames` from the root,
and a `summary` of the telling ones from the innermost.

## Shared parameters
)";

void print_head(std::string_view title, std::string_view source, std::string_view introduction) {
  fmt::print("<!-- scripts/generate-docs makes this page from {}. -->\n# {}\n{}", source, title,
             introduction);
}

// Keeps Markdown from reading anything into text outside backquotes.
std::string escaped(std::string_view text) {
  std::string result;
  bool in_code = false;
  for (const char letter : text) {
    if (letter == '`') in_code = !in_code;
    if (letter == '|' || (!in_code && (letter == '<' || letter == '*'))) result += '\\';
    result += letter;
  }
  return result;
}

void print_commands() {
  print_head("Commands", "the commands' --help", kCommandsIntroduction);
  fmt::print("\n| Command | Purpose |\n|---|---|\n");
  for (const Command& command : all_commands()) {
    std::string anchor = command.name;
    std::ranges::replace(anchor, ' ', '-');
    fmt::print("| [`{}`](#{}) | {} |\n", command.name, anchor, escaped(command.summary));
  }
  for (const Command& command : all_commands()) {
    fmt::print("\n## {}\n\n```\n{}```\n", command.name, command_help(command));
  }
}

void print_parameters(const std::vector<RouteParameter>& parameters) {
  if (!parameters.empty()) fmt::print("\n| Parameter | Meaning |\n|---|---|\n");
  for (const RouteParameter& parameter : parameters) {
    fmt::print("| `{}` | {} |\n", parameter.name, escaped(parameter.help));
  }
}

template <class Routes>
void print_routes(const std::vector<RouteParameter>& shared, const Routes& routes) {
  print_parameters(shared);
  for (const auto& route : routes) {
    fmt::print("\n## api/{}\n\n{}\n", route.name, route.description);
    print_parameters(route.parameters);
  }
}

void print_api() {
  print_head("JSON API", "the routes in src/web/routes", kApiIntroduction);
  print_routes(shared_parameters(), all_routes());
}

void print_fleet_api() {
  print_head("Fleet API", "the routes in src/web/fleet", kFleetApiIntroduction);
  print_routes(fleet::shared_fleet_parameters(), fleet::fleet_routes());
}

void print_sql() {
  const ScratchDir folder;
  const Recording recording(RecordingBuilder().write(folder / "empty.dwell"));
  apply_selection(recording, {});
  define_findings(recording, {});
  print_head("SQL reference", "the comments of the .sql files", kSqlIntroduction);
  for (const Definition& relation : documented_relations()) {
    fmt::print("\n### {}\n\n{}\n\n| Column | Type | Meaning |\n|---|---|---|\n", relation.name,
               escaped(relation.comment));
    for (const ColumnDescription& column : columns_of(recording, relation)) {
      fmt::print("| `{}` | `{}` | {} |\n", column.name, column.type, escaped(column.comment));
    }
  }
}

}  // namespace
}  // namespace dwell::test

int main(int argc, char** argv) {
  const std::string_view page = argc == 2 ? argv[1] : "";
  if (page == "commands") {
    dwell::test::print_commands();
  } else if (page == "sql") {
    dwell::test::print_sql();
  } else if (page == "api") {
    dwell::test::print_api();
  } else if (page == "fleet-api") {
    dwell::test::print_fleet_api();
  } else {
    return 2;
  }
}
