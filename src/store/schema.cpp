#include "store/schema.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/text.h"

DWELL_EMBEDDED(store_schema)
DWELL_EMBEDDED(store_views)

namespace dwell {

std::string_view schema_sql() { return embedded_store_schema(); }
std::string_view views_sql() { return embedded_store_views(); }

std::vector<Definition> definitions_in(std::string_view sql) {
  std::vector<Definition> definitions;
  while (!sql.empty()) {
    const std::string_view paragraph = sql.substr(0, sql.find("\n\n"));
    sql = trim(sql.substr(paragraph.size()));
    std::string_view words =
        paragraph.substr(std::min(paragraph.find("CREATE "), paragraph.size()));
    for (std::string_view word; !(word = take_word(words)).empty();) {
      if (word != "TABLE" && word != "VIEW") continue;
      definitions.push_back({take_word(words), trim(paragraph)});
      break;
    }
  }
  return definitions;
}

}  // namespace dwell
