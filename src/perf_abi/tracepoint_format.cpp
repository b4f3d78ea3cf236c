#include <event-parse.h>

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "perf_abi/tidy_format.h"
#include "perf_abi/tracepoint.h"

namespace dwell {
namespace {

using Field = Tracepoint::Field;
using Words = std::initializer_list<std::string_view>;

// Whether one of `words` stands in the text between spaces, underscores, brackets or its ends.
bool mentions(std::string_view text, Words words) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" _[", start), text.size());
    if (std::count(words.begin(), words.end(), text.substr(start, end - start)) > 0) return true;
    start = end + 1;
  }
  return false;
}

bool is_one_of(std::string_view text, Words words) {
  return std::count(words.begin(), words.end(), text) > 0;
}

// The format gives no size for the elements of a dynamic array. Unknown ones come out as bytes.
std::size_t width_of_type(std::string_view type, const TracepointAbi& abi) {
  if (mentions(type, {"u64", "s64", "uint64", "int64"})) return 8;
  if (type.find("long long") != std::string_view::npos) return 8;
  if (mentions(type, {"long", "size", "cpumask", "*"})) return abi.long_size;
  if (mentions(type, {"short", "u16", "s16", "uint16", "int16"})) return 2;
  if (mentions(type, {"int", "u32", "s32", "uint32", "int32", "pid"})) return 4;
  return 1;
}

// libtraceevent takes arrays of u8, such as addresses, for strings too.
void find_shape(const tep_format_field& given, const TracepointAbi& abi, Field& field) {
  const std::string_view type = given.type;
  const bool is_array = (given.flags & TEP_FIELD_IS_ARRAY) != 0 || field.size == 0 ||
                        field.place != Field::Place::fixed;
  if (is_array) {
    const bool is_text = mentions(type, {"char"}) && !mentions(type, {"unsigned", "*"});
    field.shape = is_text ? Field::Shape::text : Field::Shape::array;
    const bool counted = given.arraylen > 0 && field.place == Field::Place::fixed;
    field.width = counted ? field.size / given.arraylen : width_of_type(type, abi);
  } else {
    field.width = field.size;
  }
  if (field.width > 8 || !std::has_single_bit(field.width)) {  // A structure.
    field.shape = Field::Shape::array;
    field.width = 1;
    field.is_signed = false;
  }
}

// The format calls every argument of a system call an unsigned long, so AT_FDCWD would not be -100.
void restore_argument_type(std::string_view type, Field& field) {
  if (type.starts_with("const ")) type.remove_prefix(6);
  if (is_one_of(type, {"int", "pid_t", "clockid_t", "timer_t", "key_t", "mqd_t", "__s32"})) {
    field.is_signed = true;
    field.width = 4;
  } else if (is_one_of(type, {"long", "off_t", "loff_t"})) {
    field.is_signed = true;
  }
}

// Nothing marks a field as a task's but the kernel's habits of naming.
Field::Role role_of(std::string_view type, const Field& field) {
  std::string_view name = field.name;
  name = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (field.shape == Field::Shape::text) {
    const bool is_name = name.ends_with("comm") || name.ends_with("procname") ||
                         mentions(name, {"comm", "task", "tsk", "thread", "process", "taskname"});
    return is_name ? Field::Role::task_name : Field::Role::plain;
  }
  // A tid of another type is a journal's transaction, or a class of radio traffic.
  const bool is_id = mentions(type, {"pid"}) ||
                     mentions(name, {"pid", "pids", "ppid", "vpid", "tgid", "pgid"}) ||
                     (mentions(name, {"tid"}) && mentions(type, {"int", "u32", "s32", "long"}));
  return is_id && !mentions(type, {"*"}) ? Field::Role::task_id : Field::Role::plain;
}

Field field_of(const tep_format_field& given, bool is_argument, const TracepointAbi& abi) {
  Field field{.name = given.name,
              .offset = static_cast<std::size_t>(given.offset),
              .size = static_cast<std::size_t>(given.size),
              .is_signed = (given.flags & TEP_FIELD_IS_SIGNED) != 0};
  const std::string_view type = given.type;
  if (type.starts_with("__data_loc")) field.place = Field::Place::dynamic;
  if (type.starts_with("__rel_loc")) field.place = Field::Place::relative;
  find_shape(given, abi, field);
  if (is_argument) restore_argument_type(type, field);
  field.role = role_of(type, field);
  return field;
}

// prev_comm goes with prev_pid, and comm with pid.
void pair_names_with_ids(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (field.role != Field::Role::task_name || !field.name.ends_with("comm")) continue;
    const std::string wanted = field.name.substr(0, field.name.size() - 4) + "pid";
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].name == wanted && fields[i].shape == Field::Shape::integer) field.id_field = i;
    }
  }
}

}  // namespace

Tracepoint parse_tracepoint(const std::string& name, std::string_view format,
                            const TracepointAbi& abi) {
  const std::size_t colon = name.find(':');
  Tracepoint tracepoint{.subsystem = name.substr(0, colon),
                        .name = name.substr(colon + 1),
                        .big_endian = abi.big_endian};
  const std::string text = tidy_format(format);
  tep_set_loglevel(TEP_LOG_NONE);
  const std::unique_ptr<tep_handle, decltype(&tep_free)> parser(tep_alloc(), tep_free);
  tep_event* event = nullptr;
  if (text.empty() || tep_parse_format(parser.get(), &event, text.data(), text.size(),
                                       tracepoint.subsystem.c_str()) != 0) {
    throw Error("cannot understand the format of " + name, "leave it out, or update libtraceevent");
  }
  tracepoint.id = static_cast<std::uint16_t>(event->id);
  for (const tep_format_field* field = event->format.fields; field != nullptr;
       field = field->next) {
    tracepoint.fields.push_back(field_of(*field, tracepoint.subsystem == "syscalls", abi));
  }
  pair_names_with_ids(tracepoint.fields);
  return tracepoint;
}

}  // namespace dwell
