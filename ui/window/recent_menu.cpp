#include "ui/window/recent_menu.h"

#include <QSettings>

#include "ui/text.h"

namespace abft {
namespace {

constexpr int kMostEntries = 10;
constexpr const char* kKey = "recent";

void remember(const Setup& setup) {
  QVariantMap entry{{"model", qt(portable_name(setup.model.name))}, {"data", qt(portable_name(setup.data))}};
  for (const auto& [name, member] : kModelOptions) entry[name] = qt(setup.model.*member);
  QSettings settings;
  QVariantList entries = settings.value(kKey).toList();
  entries.removeAll(entry);
  entries.prepend(entry);
  settings.setValue(kKey, entries.mid(0, kMostEntries));
}

Setup recalled(Setup setup, const QVariantMap& entry) {
  setup.use_model(entry["model"].toString().toStdString());
  setup.use_data(entry["data"].toString().toStdString());
  for (const auto& [name, member] : kModelOptions) setup.model.*member = entry[name].toString().toStdString();
  return setup;
}

}  // namespace

QMenu* make_recent_menu(Session& session, QWidget* parent) {
  auto* menu = new QMenu("Open &recent", parent);
  menu->setObjectName("recent");
  QObject::connect(&session.sources, &Sources::opened, menu,
                   [&session] { remember(session.sources.setup()); });
  QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &session] {
    menu->clear();
    for (const QVariant& stored : QSettings().value(kKey).toList()) {
      const QVariantMap entry = stored.toMap();
      const auto brief = [&](const char* key) {
        return menu->fontMetrics().elidedText(entry[key].toString(), Qt::ElideLeft, 300).replace("&", "&&");
      };
      menu->addAction(brief("model") + "  on  " + brief("data"), menu,
                      [entry, &session] { session.sources.open(recalled(session.sources.setup(), entry)); });
    }
  });
  return menu;
}

}  // namespace abft
