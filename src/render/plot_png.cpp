// A PNG is the SVG as librsvg draws it, so there is one drawing to keep right.
#include <dlfcn.h>

#include <memory>

#include "base/error.h"
#include "render/plot.h"

#ifdef __SANITIZE_ADDRESS__
// fontconfig reaches its caches through offsets, which look like lost pointers.
extern "C" const char* __lsan_default_suppressions() { return "leak:libfontconfig\n"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif

namespace dwell {
namespace {

// Loaded on first use: it brings in forty libraries, which would slow the start of every command.
// These few functions of it, cairo and GObject are declared here, as their headers would add a
// hundred packages to the build.
struct Library {
  struct Rectangle {
    double x, y, width, height;
  };
  using Writer = int(void* closure, const unsigned char* bytes, unsigned size);

  void* handle = dlopen("librsvg-2.so.2", RTLD_NOW);

  template <class Function>
  Function* find(const char* name) const {
    void* address = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (address == nullptr) {
      throw Error("PNG needs librsvg 2.52 or later, which cannot be loaded",
                  "sudo apt install librsvg2-2 fonts-dejavu-core\n-o plot.svg");
    }
    return reinterpret_cast<Function*>(address);
  }

  // Takes an object with the function that frees it.
  auto own(void* object, const char* release) const {
    return std::unique_ptr<void, void (*)(void*)>(object, find<void(void*)>(release));
  }
};

int append(void* text, const unsigned char* bytes, unsigned size) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
  return 0;
}

}  // namespace

std::string plot_png(const Plot& plot) {
  constexpr double kZoom = 2;  // Stays sharp on dense screens and in print.
  constexpr int kRgb24 = 1;    // CAIRO_FORMAT_RGB24.
  static const Library library;
  const auto parse =
      library.find<void*(const char*, std::size_t, void**)>("rsvg_handle_new_from_data");
  const auto measure =
      library.find<int(void*, double*, double*)>("rsvg_handle_get_intrinsic_size_in_pixels");
  const auto draw = library.find<int(void*, void*, const Library::Rectangle*, void**)>(
      "rsvg_handle_render_document");
  const auto new_image = library.find<void*(int, int, int)>("cairo_image_surface_create");
  const auto new_context = library.find<void*(void*)>("cairo_create");
  const auto encode =
      library.find<int(void*, Library::Writer*, void*)>("cairo_surface_write_to_png_stream");
  const auto check = [](bool done) {
    if (!done) throw Error("librsvg could not draw the plot", "-o plot.svg");
  };

  const std::string svg = plot_svg(plot);
  const auto document = library.own(parse(svg.data(), svg.size(), nullptr), "g_object_unref");
  Library::Rectangle page{};
  check(document && measure(document.get(), &page.width, &page.height) != 0);
  page.width *= kZoom;
  page.height *= kZoom;
  const auto image =
      library.own(new_image(kRgb24, static_cast<int>(page.width), static_cast<int>(page.height)),
                  "cairo_surface_destroy");
  const auto context = library.own(new_context(image.get()), "cairo_destroy");
  std::string png;
  check(draw(document.get(), context.get(), &page, nullptr) != 0);
  check(encode(image.get(), append, &png) == 0);
  return png;
}

}  // namespace dwell
