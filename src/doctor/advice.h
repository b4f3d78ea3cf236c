// Turns what modules lack into what to do about it.
#pragma once

#include <vector>

#include "doctor/findings.h"

namespace dwell::doctor {

// The gravest first. `in_container` says that the modules' packages are not this machine's.
std::vector<Note> advise(const std::vector<ModuleHealth>& modules, bool in_container);

}  // namespace dwell::doctor
