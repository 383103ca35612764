#include <CLI/CLI.hpp>
#include <QApplication>

#include "commands/options.h"
#include "ui/window/main_window.h"

namespace {

// Qt would abort, and advise reinstalling.
void end_without_display(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  if (type != QtFatalMsg) {
    std::fprintf(stderr, "%s\n", qPrintable(message));
    return;
  }
  std::fputs("abft-explorer: there is no display that it can reach. Use `abft`, which needs none.\n", stderr);
  std::_Exit(2);
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace abft;
  CLI::App app("Shows how bit flips and approximate checksums change a network's accuracy and cost.",
               "abft-explorer");
  Options options;
  options.add_protection_options(app);
  options.add_setting(app, Field::method);
  options.add_setting(app, Field::ber);
  return run_program(app, argc, argv, [&] {
    const Setup setup = options.setup(options.given("model") ? Setup() : opening_setup());
    int own_arguments = 1;
    qInstallMessageHandler(end_without_display);
    const QApplication application(own_arguments, argv);
    qInstallMessageHandler(nullptr);
    QApplication::setOrganizationName("abft-explorer");
    QApplication::setApplicationName("abft-explorer");
    QApplication::setDesktopFileName("org.abft.Explorer");
    Session session(setup);
    session.sources.open(setup);  // It goes on while the window is built.
    MainWindow window(session);
    window.show();
    return QApplication::exec();
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "abft-explorer: failed: %s\n", error.what());
  return 1;
}
