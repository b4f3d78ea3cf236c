dwell_library(render USES analysis base model PkgConfig::RapidJSON PkgConfig::zlib ${CMAKE_DL_LIBS})
dwell_embed(render flame_css flame.css)
dwell_embed(render flame_js flame.js)
