#include "ui/plots/plot_export.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "ui/text.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

constexpr QSize kSize(640, 400);
constexpr double kPixelsPerPoint = 3;

std::string csv_of(const Plot& plot) {
  std::string text = "series";
  for (const QString& title : plot.titles()) text += ',' + spreadsheet_cell(title.toStdString());
  for (const Plot::Sample& sample : plot.samples()) {
    text += '\n' + spreadsheet_cell(sample.series.toStdString());
    for (const QVariant& value : sample.values)
      text += ',' + (value.typeId() == QMetaType::Double ? exact_text(value.toDouble())
                                                         : spreadsheet_cell(value.toString().toStdString()));
    text.append(plot.titles().size() - sample.values.size(), ',');
  }
  return text + '\n';
}

std::string picture_of(Plot& plot, bool pdf) {
  // QCustomPlot only writes to a name, and not atomically.
  const QTemporaryDir folder;
  const QString draft = folder.filePath("plot");
  plot.as_for_paper([&] {
    if (!folder.isValid() ||
        !(pdf ? plot.savePdf(draft, kSize.width(), kSize.height(), QCP::epNoCosmetic, "ABFT Explorer")
              : plot.savePng(draft, kSize.width(), kSize.height(), kPixelsPerPoint, -1, 300)))
      fail_to_write();
  });
  return InputFile(draft.toStdString()).whole(256);
}

void export_plot(Plot& plot, const Path& path) {
  within(path, [&] {
    const std::string ending = extension_of(path);
    if (ending != ".csv" && ending != ".png" && ending != ".pdf")
      throw InputError("has no known ending. Use .png, .pdf or .csv.");
    OutputFile(path).commit(ending == ".csv" ? csv_of(plot) : picture_of(plot, ending == ".pdf"));
  });
}

}  // namespace

void ask_where_to_export(Plot& plot, const Session& session) {
  const auto path = ask_save_path(plot, "Export the plot", plot.objectName(),
                                  "Image (*.png);;Vector graphics (*.pdf);;Data (*.csv)");
  if (!path) return;
  session.files.outputs().claim(*path);
  export_plot(plot, *path);
}

}  // namespace abft
