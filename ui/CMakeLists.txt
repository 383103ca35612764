find_package(Qt6 REQUIRED GLOBAL COMPONENTS Widgets PrintSupport)
find_package(QCustomPlotQt6 REQUIRED GLOBAL)

add_library(abft_ui STATIC
  layers/layer_model.cpp layers/layer_table.cpp
  paper/paper_page.cpp
  plots/curve_plot.cpp plots/curves_view.cpp plots/histogram_plot.cpp plots/plot.cpp
  session/job_control.cpp session/job_messages.cpp session/job_thread.cpp session/session.cpp
  settings/log_field.cpp settings/run_settings.cpp settings/settings_panel.cpp
  tune/choice_plot.cpp tune/trial_log.cpp tune/trial_plot.cpp tune/tune_page.cpp
  window/banner.cpp window/main_window.cpp window/open_dialog.cpp window/recent_menu.cpp window/summary.cpp
  text.cpp)
set_target_properties(abft_ui PROPERTIES AUTOMOC ON)
target_link_libraries(abft_ui PUBLIC abft_paper QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(abft_ui PRIVATE <qcustomplot.h> session/session.h)
