// The documented tables and views, for the prompt and the SQL reference.
#pragma once

#include <string>
#include <vector>

#include "store/recording.h"
#include "store/schema.h"

namespace dwell {

// The views of the store, its tables, and then the analyses.
std::vector<Definition> documented_relations();

struct ColumnDescription {
  std::string name;
  std::string type;
  std::string comment;
};

// Of any table or view, the user's own too. Throws Error if there is none.
std::vector<ColumnDescription> columns_of(const Recording& recording, const Definition& relation);

}  // namespace dwell
