find_package(Qt6 REQUIRED GLOBAL COMPONENTS Widgets PrintSupport)
find_package(QCustomPlotQt6 REQUIRED GLOBAL)

add_library(abft_ui STATIC
  explore/explore_page.cpp explore/heat_map.cpp explore/network_view.cpp explore/summary.cpp
  explore/vulnerability_map.cpp
  layers/layer_delegate.cpp layers/layer_filter.cpp layers/layer_model.cpp layers/layer_tree.cpp
  learn/arithmetic.cpp learn/bit_strip.cpp learn/learn_page.cpp learn/matrix_table.cpp
  mistakes/error_map_plot.cpp mistakes/mistakes_view.cpp
  numerics/headroom_plot.cpp numerics/numerics_page.cpp numerics/ulp_plot.cpp
  paper/paper_page.cpp pins/pins_view.cpp results/results_page.cpp
  plots/curve_plot.cpp plots/curves_view.cpp plots/histogram_plot.cpp plots/layer_plot.cpp plots/plot.cpp
  plots/plot_export.cpp
  session/job_control.cpp session/job_messages.cpp session/job_thread.cpp session/recovery.cpp
  session/saved_work.cpp session/session.cpp
  settings/log_field.cpp settings/run_settings.cpp settings/settings_panel.cpp
  tune/choice_plot.cpp tune/trial_log.cpp tune/trial_plot.cpp tune/tune_page.cpp
  window/appearance.cpp window/banner.cpp window/documents.cpp window/file_dialogs.cpp window/main_window.cpp
  window/open_dialog.cpp window/recent_menu.cpp
  widgets.cpp)
set_target_properties(abft_ui PROPERTIES AUTOMOC ON)
target_link_libraries(abft_ui PUBLIC abft_paper abft_numerics QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(abft_ui PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
# The window's own code is never the slow part, but it is slow to optimise.
target_compile_options(abft_ui PRIVATE -O1)
target_precompile_headers(abft_ui PRIVATE <qcustomplot.h> session/session.h)
