// Prints the answers to a user's queries on stdout, as they arrive.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "store/result.h"

namespace dwell {

std::vector<std::string> sql_formats();
Option sql_format_option();

enum class Paging : bool { never, if_long };

// `format` is one of sql_formats(). Only a table is paged.
std::unique_ptr<ResultSink> sql_printer(const std::string& format, Paging paging);

}  // namespace dwell
