find_package(Qt6 REQUIRED GLOBAL COMPONENTS Widgets PrintSupport)
find_package(QCustomPlotQt6 REQUIRED GLOBAL)

sources_in(sources ${CMAKE_CURRENT_SOURCE_DIR})
# moc finds a header by itself only where a source file has the same name.
add_library(abft_ui STATIC ${sources} session/layer_selection.h session/messages.h)
compile_by_folder(abft_ui)
qt_add_resources(abft_ui glossary PREFIX / BASE ../docs FILES ../docs/glossary.md)
set_target_properties(abft_ui PROPERTIES AUTOMOC ON)
target_link_libraries(abft_ui PUBLIC abft_paper abft_numerics QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(abft_ui PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
# The window's own code is never the slow part, but it is slow to optimise.
target_compile_options(abft_ui PRIVATE -O1)
target_precompile_headers(abft_ui PRIVATE <qcustomplot.h> session/session.h)
