dwell_library(web USES analysis base fleet http model render store PkgConfig::libseccomp
                      Threads::Threads)

dwell_embed(web app_html ${DWELL_UI_SOURCE}/src/app.html)
dwell_embed_bundle(web app)
dwell_embed_bundle(web fleet)
dwell_embed_bundle(web report)
