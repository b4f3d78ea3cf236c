// One ClickHouse server, over HTTP. It is told only what both version 18.16 and today's document.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <set>

#include "base/text.h"
#include "fleet/store/shard.h"

namespace dwell::fleet {
namespace {

constexpr Dialect kClickHouse{.exact_sum = "sum({0}), sum(toFloat64({0}))",
                              .left_join = "ANY LEFT JOIN",
                              .now = "toInt64(toUInt32(now())) * 1000000000",
                              // Each insert makes a part, which has to be merged.
                              .between_inserts = 250 * kMillisecond};

// Without the first two, a failure could come after "200 OK" and some of the rows.
constexpr const char* kSettings =
    "wait_end_of_query=1&buffer_size=1000000000&max_query_size=100000000&max_ast_elements=10000000";

// A row of the format TabSeparated.
class TabbedRow final : public AnswerRow {
 public:
  explicit TabbedRow(std::string_view line) : rest_(line) {}

  std::int64_t integer() override { return number<std::int64_t>(); }
  double real() override { return number<double>(); }

  std::string text() override {
    const std::string_view escaped = take();
    std::string plain;
    for (std::size_t at = 0; at < escaped.size(); ++at) {
      const bool is_escape = escaped[at] == '\\' && at + 1 < escaped.size();
      const char letter = escaped[at += is_escape ? 1 : 0];
      const std::size_t known = is_escape ? std::string_view("bfrnt0").find(letter) : SIZE_MAX;
      plain += known == SIZE_MAX ? letter : "\b\f\r\n\t"[known];
    }
    return plain;
  }

 private:
  std::string_view take() {
    const std::string_view cell = rest_.substr(0, rest_.find('\t'));
    rest_.remove_prefix(std::min(cell.size() + 1, rest_.size()));
    return cell;
  }

  template <class Number>
  Number number() {
    const std::string_view cell = take();
    Number value{};
    if (std::from_chars(cell.data(), cell.data() + cell.size(), value).ec == std::errc{})
      return value;
    if (cell == "\\N") return 0;
    throw Error(fmt::format("ClickHouse gave '{}' in place of a number", cell.substr(0, 80)));
  }

  std::string_view rest_;
};

// These two write the format RowBinary.
template <class Number>
void put(std::string& out, const Number& number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void put(std::string& out, const std::string& text) {
  std::size_t size = text.size();
  for (; size >= 0x80; size >>= 7) out += static_cast<char>(size | 0x80);
  out.append(1, static_cast<char>(size)).append(text);
}

std::string column_names(const TableDefinition& table) {
  std::string names = "batch, attempt";
  for (std::string_view column : split(table.columns, ','))
    names.append(", ").append(take_word(column));
  return names;
}

class ClickHouseShard final : public Shard {
 public:
  ClickHouseShard(const Url& url, std::string database, const std::string& authorities)
      : name_(url.text() + "/" + database),
        database_(std::move(database)),
        client_({.url = url, .authorities = authorities}) {}

  const std::string& name() const override { return name_; }
  const Dialect& dialect() const override { return kClickHouse; }

  bool exists() override {
    return !send("", fmt::format("SELECT 1 FROM system.databases WHERE name = '{}'", database_))
                .empty();
  }

  void create(std::span<const TableDefinition> tables) override {
    send("", "CREATE DATABASE IF NOT EXISTS " + database_);
    // Inserts are queued by default since 26.2. That delays each, and a user's profile may have it
    // acknowledged before it is stored. A server that does not know the setting refuses it.
    query("SELECT 1 FROM system.settings WHERE name = 'async_insert'",
          [this](AnswerRow& /*row*/) { can_queue_inserts_ = true; });
    // A server that knows these makes an insert outlast a loss of power too.
    std::string durability;
    query(
        "SELECT name FROM system.merge_tree_settings "
        "WHERE name IN ('fsync_after_insert', 'fsync_part_directory')",
        [&](AnswerRow& row) { durability += fmt::format(", {} = 1", row.text()); });
    for (const TableDefinition& table : tables) {
      // A look-up reads a whole granule.
      const int granule = table.name == "flights"       ? 1
                          : table.name == "texts"       ? 256
                          : table.name == "hourly_sums" ? 1024
                                                        : 8192;
      query(fmt::format(
                "CREATE TABLE IF NOT EXISTS {} ({}, {}{}) ENGINE = MergeTree() {} "
                "ORDER BY ({}) SETTINGS index_granularity = {}{}",
                table.name, kFirstColumns, table.columns,
                table.stamped ? fmt::format(", arrived BIGINT DEFAULT {}", kClickHouse.now) : "",
                table.hours > 0 ? fmt::format("PARTITION BY intDiv(batch, {})", table.hours) : "",
                table.order, granule, durability),
            {});
    }
  }

  void query(const std::string& sql, const std::function<void(AnswerRow&)>& visit) override {
    const std::string answer = send("&database=" + database_, sql);
    for (std::string_view rest = answer; visit && !rest.empty();) {
      const std::size_t end = rest.find('\n');
      if (end == std::string_view::npos)
        throw Error("the shard " + name_ + " cut its answer short");
      TabbedRow row(rest.substr(0, end));
      visit(row);
      rest.remove_prefix(end + 1);
    }
  }

  void insert(std::span<const UploadRows* const> uploads) override {
    for_each_table([&](const char* table, auto member) {
      std::string bytes;
      for (const UploadRows* upload : uploads) {
        for (const auto& row : upload->*member) {
          put(bytes, upload->batch);
          put(bytes, upload->attempt);
          std::apply([&](const auto&... cells) { (put(bytes, cells), ...); }, row.cells());
        }
      }
      if (bytes.empty()) return;
      const std::string statement = fmt::format("INSERT INTO {} ({}) FORMAT RowBinary", table,
                                                column_names(table_named(table)));
      send("&" + form_encoded({{"query", statement}}) + "database=" + database_, bytes);
    });
  }

  void remove_before(const TableDefinition& table, std::int64_t batch) override {
    std::set<std::int64_t> partitions;
    query(fmt::format("SELECT DISTINCT partition FROM system.parts "
                      "WHERE database = '{}' AND table = '{}' AND active",
                      database_, table.name),
          [&](AnswerRow& row) { partitions.insert(row.integer()); });
    for (const std::int64_t partition : partitions) {
      if (partition >= batch / table.hours) break;
      query(fmt::format("ALTER TABLE {} DROP PARTITION {}", table.name, partition), {});
    }
  }

 private:
  std::string send(const std::string& parameters, std::string_view body) const {
    constexpr std::size_t kLongestReason = 400;
    const char* at_once = can_queue_inserts_ ? "&async_insert=0" : "";
    HttpResponse response;
    try {
      response = client_.post(fmt::format("/?{}{}{}", kSettings, at_once, parameters), body);
    } catch (const NoAnswer& error) {
      throw NoAnswer(std::string("a shard is down: ") + error.what(),
                     "start that ClickHouse server");
    }
    if (response.status == 200) return std::move(response.body);
    throw Error(fmt::format("the shard {} says: {}", name_,
                            split(response.body, '\n')[0].substr(0, kLongestReason)),
                "see its log; the URL is that of its HTTP port, with USER:PASSWORD@ if need be");
  }

  std::string name_;
  std::string database_;
  HttpClient client_;
  std::atomic<bool> can_queue_inserts_ = false;
};

}  // namespace

std::unique_ptr<Shard> open_clickhouse_shard(Url url, const std::string& authorities) {
  const std::string database = url.path.empty() ? "dwell" : url.path.substr(1);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (!std::ranges::all_of(database, is_plain) || std::isdigit(database[0]) != 0) {
    throw UsageError(fmt::format("--clickhouse: '{}' cannot be a database's name", database),
                     "letters, digits and _, as in http://HOST:8123/dwell");
  }
  url.path.clear();
  return std::make_unique<ClickHouseShard>(url, database, authorities);
}

}  // namespace dwell::fleet
