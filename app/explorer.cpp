#include <CLI/CLI.hpp>
#include <QApplication>

#include "app/options.h"
#include "engine/common/error.h"
#include "ui/window/main_window.h"

int main(int argc, char** argv) try {
  using namespace abft;
  CLI::App app("Shows how bit flips and approximate checksums change a network's accuracy and cost.",
               "abft-explorer");
  Options options;
  options.add_study_options(app);
  options.add_setting(app, Field::method);
  options.add_setting(app, Field::ber);
  return run_program(app, argc, argv, [&] {
    const Setup setup = options.setup();
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty)) {
      throw InputError("there is no display. Use `abft`, which needs none.");
    }
    int own_arguments = 1;
    const QApplication application(own_arguments, argv);
    QApplication::setOrganizationName("abft-explorer");
    QApplication::setApplicationName("abft-explorer");
    QApplication::setDesktopFileName("org.abft.Explorer");
    Session session(setup);
    MainWindow window(session);
    session.open(setup);
    window.show();
    return QApplication::exec();
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "abft-explorer: failed: %s\n", error.what());
  return 1;
}
