// A protobuf message as a run of fields, whatever their types turn out to be.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace dwell::pprof {

struct WireField {
  std::uint32_t number = 0;
  protozero::pbf_wire_type type{};
  std::uint64_t integer = 0;  // Of a varint.
  std::string_view bytes;     // Of a string, a message or a packed list.

  bool is_integer() const { return type == protozero::pbf_wire_type::varint; }
  bool has_bytes() const { return type == protozero::pbf_wire_type::length_delimited; }
};

// Returns how many bytes were whole fields: fewer than all if the message is cut or damaged.
template <class Visit>
std::size_t for_each_field(std::string_view message, Visit visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (true) {
    const std::size_t done = message.size() - reader.length();
    WireField field;
    try {
      if (!reader.next()) return done;
      field = {reader.tag(), reader.wire_type()};
      if (field.is_integer()) {
        field.integer = reader.get_uint64();
      } else if (field.has_bytes()) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
      } else {
        reader.skip();
      }
    } catch (const protozero::exception&) {
      return done;
    }
    visit(field);
  }
}

// A repeated integer comes packed, or one by one. Returns false if it is damaged.
inline bool append_integers(const WireField& field, std::vector<std::uint64_t>& list) {
  if (field.is_integer()) list.push_back(field.integer);
  const char* end = field.bytes.data() + field.bytes.size();
  try {
    for (const char* at = field.bytes.data(); at != end;) {
      list.push_back(protozero::decode_varint(&at, end));
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return field.is_integer() || field.has_bytes();
}

}  // namespace dwell::pprof
