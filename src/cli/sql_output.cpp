#include "cli/sql_output.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "cli/pager.h"
#include "cli/standard_output.h"
#include "render/spreadsheet.h"
#include "render/table.h"

namespace dwell {
namespace {

std::vector<std::string> column_names(const Result& result) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < result.columns(); ++i) names.push_back(result.column_name(i));
  return names;
}

// Columns are aligned a page at a time, so that a long answer needs little memory.
class TablePrinter : public ResultSink {
 public:
  explicit TablePrinter(Paging paging) : paging_(paging) {}

  void begin(const Result& result) override {
    columns_.clear();
    rows_.clear();
    for (std::string& name : column_names(result)) columns_.push_back({std::move(name)});
    is_plan_ = columns_.size() == 2 && columns_[1].title == "explain_value";
  }

  void add(const Result& result) override {
    for (std::size_t row = 0; row < result.rows(); ++row) {
      if (is_plan_) {
        print_lines(to_text(result.value(row, 1)));
        continue;
      }
      if (rows_.size() == kPageRows) {
        paging_ = Paging::never;  // Its top has scrolled away by now.
        end();
      }
      std::vector<std::string>& cells = rows_.emplace_back();
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        const Value value = result.value(row, column);
        if (value.kind == Value::Kind::number) columns_[column].align = Table::Align::right;
        cells.push_back(to_text(value));
      }
    }
  }

  void end() override {
    if (is_plan_) return;
    Table table(columns_);
    for (std::vector<std::string>& cells : std::exchange(rows_, {})) table.add(std::move(cells));
    const std::string text = table.text(terminal_of(STDOUT_FILENO));
    paging_ == Paging::if_long ? page_to_stdout(text) : write_stdout(text);
  }

 private:
  static constexpr std::size_t kPageRows = 50'000;

  static void print_lines(const std::string& text) {
    for (const std::string_view line : split(text, '\n')) write_stdout(printable(line) + "\n");
  }

  Paging paging_;
  std::vector<Table::Column> columns_;
  std::vector<std::vector<std::string>> rows_;
  bool is_plan_ = false;
};

// RFC 4180. NULL is an empty field, so empty text has quotes.
std::string csv_field(const std::string& text) {
  if (!text.empty() && text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

// A row is always one line, as cut, awk and gnuplot need.
std::string tsv_field(const std::string& text) {
  std::string field;
  for (const char letter : text) {
    switch (letter) {
      case '\t': field += "\\t"; break;
      case '\n': field += "\\n"; break;
      case '\r': field += "\\r"; break;
      case '\\': field += "\\\\"; break;
      default: field += letter;
    }
  }
  return field;
}

class SeparatedPrinter : public ResultSink {
 public:
  SeparatedPrinter(char separator, std::string (*escape)(const std::string&))
      : separator_(separator), escape_(escape) {}

  void begin(const Result& result) override {
    std::string line;
    for (const std::string& name : column_names(result)) line += field(name) + separator_;
    line.back() = '\n';
    write_stdout(line);
  }

  void add(const Result& result) override {
    std::string lines;
    for (std::size_t row = 0; row < result.rows(); ++row) {
      for (std::size_t column = 0; column < result.columns(); ++column) {
        const Value value = result.value(row, column);
        lines += value.kind == Value::Kind::null || value.kind == Value::Kind::number
                     ? value.text
                     : field(to_text(value));
        lines += separator_;
      }
      lines.back() = '\n';
    }
    write_stdout(lines);
  }

  void end() override {}

 private:
  std::string field(const std::string& text) const {
    const std::string cell = escape_(as_plain_cell(text));
    return on_terminal_ ? printable(cell) : cell;
  }

  char separator_;
  std::string (*escape_)(const std::string&);
  bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
};

void write_json(JsonWriter& json, const Value& value) {
  if (value.kind == Value::Kind::null ||
      (value.kind == Value::Kind::number && value.text.find('n') != std::string::npos)) {
    json.null();  // JSON has no "nan" or "inf".
  } else if (value.kind == Value::Kind::number || value.kind == Value::Kind::boolean) {
    json.verbatim(value.text);
  } else if (value.kind == Value::Kind::text) {
    json.value(value.text);
  } else if (value.kind == Value::Kind::json) {
    json.embed(value.text);
  } else if (value.kind == Value::Kind::list || is_tuple(value)) {
    json.begin_array();
    for (const Value& item : value.items) write_json(json, item);
    json.end_array();
  } else {
    json.begin_object();
    for (std::size_t i = 0; i < value.items.size(); ++i) {
      write_json(json.key(value.keys[i]), value.items[i]);
    }
    json.end_object();
  }
}

// An array with one object for each row.
class JsonPrinter : public ResultSink {
 public:
  void begin(const Result& result) override {
    keys_.clear();
    // Readers of JSON keep only one of two equal keys.
    for (const std::string& name : column_names(result)) {
      std::string key = name;
      for (int n = 1; std::count(keys_.begin(), keys_.end(), key) != 0; ++n) {
        key = name + "_" + std::to_string(n);
      }
      keys_.push_back(key);
    }
    json_.begin_array();
  }

  void add(const Result& result) override {
    for (std::size_t row = 0; row < result.rows(); ++row) {
      json_.begin_object();
      for (std::size_t column = 0; column < keys_.size(); ++column) {
        write_json(json_.key(keys_[column]), result.value(row, column));
      }
      json_.end_object();
    }
    write_stdout(json_.take());
  }

  void end() override { write_stdout(json_.end_array().take()); }

 private:
  JsonWriter json_;
  std::vector<std::string> keys_;
};

}  // namespace

std::vector<std::string> sql_formats() { return {"table", "csv", "tsv", "json"}; }

Option sql_format_option() {
  return {"--format", "FORMAT", "Print a table (the default), csv, tsv or json.", sql_formats()};
}

std::unique_ptr<ResultSink> sql_printer(const std::string& format, Paging paging) {
  if (format == "csv") return std::make_unique<SeparatedPrinter>(',', csv_field);
  if (format == "tsv") return std::make_unique<SeparatedPrinter>('\t', tsv_field);
  if (format == "json") return std::make_unique<JsonPrinter>();
  return std::make_unique<TablePrinter>(paging);
}

}  // namespace dwell
