// The answer of `dwell why`, for people and for programs. docs/why.md describes both.
#pragma once

#include <string>

#include "analysis/why/answer.h"
#include "render/page.h"

namespace dwell::why {

// `filters` as they were typed.
void write_answer(const Profile& profile, const Answer& answer, const std::string& filters,
                  Page& page);

std::string answer_json(const Profile& profile, const Answer& answer);

// "Critical path of main (tid 12): 1.20 s, 99.2% resolved".
std::string headline(const Profile& profile, const Answer& answer);

// The command that explains one interval.
std::string zoom_command(const Answer& answer, const Window& interval);

}  // namespace dwell::why
