#include "ui/accelerator/hardware_form.h"

#include <QFormLayout>
#include <QHeaderView>

#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/hardware/number_table.h"
#include "ui/settings/bound_field.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

void change_hardware(Session& session, const QString& description,
                     const std::function<void(Hardware&)>& change) {
  Config edited = session.editor.config();
  change(edited.hardware);
  edited.hardware.check();
  if (session.sources.evaluator()) check_faults(edited, session.sources.evaluator()->subject().info());
  session.editor.change(edited, description);
}

void add_setting(QFormLayout& form, Session& session, const char* option, const char* placeholder = "") {
  const HardwareSetting& setting = hardware_setting(option);
  const FieldBinding entry{
      qt(setting.title), qt(setting.help), [&] { return setting.get(session.editor.config().hardware); },
      [&](const std::string& text) {
        change_hardware(session, qt(setting.title), [&](Hardware& hardware) { setting.set(hardware, text); });
      }};
  if (!setting.choices.empty())
    return form.addRow(entry.title, bound_choice(session, setting.choices, entry));
  auto* line = new QLineEdit;
  line->setPlaceholderText(placeholder);
  form.addRow(entry.title, bound(session, line, line, entry));
}

void add_fault_setting(QFormLayout& form, Session& session, Field field) {
  QWidget* box = bound_choice(
      session, info_of(field).choices,
      {title_of(field), qt("The default for all layers, at any BER too. " + info_of(field).help),
       [&session, field] { return get(session.editor.config().defaults, field); },
       [&session, field](const std::string& text) { session.editor.edit({}, field, qt(text)); }});
  box->setObjectName("element_" + qt(name_of(field)));
  form.addRow(title_of(field), box);
}

QWidget* make_energy_table(Session& session) {
  QTableWidget* table = plain_table("energies", "Picojoules for each operation");
  table->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::EditKeyPressed |
                         QAbstractItemView::AnyKeyPressed);
  table->setSelectionBehavior(QAbstractItemView::SelectItems);
  table->setToolTip("Double-click to edit. The defaults are Horowitz's, at 45 nm. Memory is left out.");
  const auto refresh = [&session, table] {
    const QSignalBlocker quiet(table);
    std::vector<std::vector<std::string>> rows{{"Format", "Add", "Multiply"}};
    for (const auto& [format, own] : session.editor.config().hardware.energies())
      rows.push_back({format, exact_text(own.addition), exact_text(own.multiplication)});
    fill(*table, rows);
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    for (int row = 0; row < table->rowCount(); ++row) table->item(row, 0)->setFlags(Qt::ItemIsEnabled);
  };
  QObject::connect(table, &QTableWidget::cellChanged, table, [&session, table, refresh](int row) {
    const auto cell = [&](int column) { return table->item(row, column)->text().toStdString(); };
    session.messages.attempt([&] {
      change_hardware(session, "Energy", [&](Hardware& hardware) {
        set_energy(hardware.own_energies, cell(0), cell(1), cell(2));
      });
    });
    refresh();
  });
  QObject::connect(&session.editor, &ConfigEditor::changed, table, refresh);
  refresh();
  return table;
}

}  // namespace

QWidget* make_hardware_form(Session& session) {
  auto* side = new QWidget;
  auto* form = new QFormLayout(side);
  form->setContentsMargins({});
  form->addRow(heading("The array"));
  add_setting(*form, session, "array", "such as 32x32");
  add_setting(*form, session, "dataflow");
  add_setting(*form, session, "minimise");
  form->addRow(heading("Permanent faults"));
  add_setting(*form, session, "broken-pe", "such as 3,5");
  add_setting(*form, session, "broken-rate", "such as 0.1%");
  add_setting(*form, session, "chip");
  for (const Field field : {Field::fault, Field::bits}) add_fault_setting(*form, session, field);
  for (int row = 0; row < form->rowCount(); ++row) {
    QLayoutItem* field = form->itemAt(row, QFormLayout::FieldRole);
    if (field && form->itemAt(row, QFormLayout::LabelRole))
      field->widget()->setFixedWidth(side->fontMetrics().averageCharWidth() * 19);
  }
  form->addRow(heading("Energy (pJ)"));
  form->addRow(make_energy_table(session));
  form->addRow(button("open_energies", "Open a table of energies…", side, [&session, side] {
    const auto path =
        ask_open_path(*side, "Open a table of energies", {}, "Tables (*.csv *.tsv *.txt);;All files (*)");
    if (!path) return;
    session.messages.attempt([&] {
      change_hardware(session, "Energy",
                      [&](Hardware& hardware) { hardware.own_energies = read_energy_table(*path); });
    });
  }));
  side->setFixedWidth(side->fontMetrics().averageCharWidth() * 44);
  return side;
}

}  // namespace abft
