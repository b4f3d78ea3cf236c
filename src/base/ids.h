// Identifiers and address spaces, each a type of its own.
#pragma once

#include <cstdint>
#include <type_traits>

namespace dwell {

enum class Pid : std::int32_t {};        // In dwell's pid namespace. The kernel reuses these.
enum class Tid : std::int32_t {};        // Likewise.
enum class ThreadId : std::uint32_t {};  // Unique in a recording, as are all that follow.
enum class StackId : std::uint32_t {};
enum class LocationId : std::uint32_t {};
enum class ModuleId : std::uint32_t {};
enum class LockId : std::uint32_t {};

enum class ProcessAddress : std::uint64_t {};  // In a running process, or in the kernel.
enum class FileAddress : std::uint64_t {};     // As an ELF file's symbols and DWARF give it.
enum class FileOffset : std::uint64_t {};      // A position in a file.

template <class Id>
constexpr std::underlying_type_t<Id> raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

constexpr Tid main_thread_of(Pid pid) { return Tid{raw(pid)}; }

}  // namespace dwell
