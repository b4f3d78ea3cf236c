// Prints the answers to a user's queries on stdout, as they arrive.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/result.h"

namespace dwell {

std::vector<std::string> sql_formats();

// `format` is one of sql_formats().
std::unique_ptr<ResultSink> sql_printer(const std::string& format);

}  // namespace dwell
