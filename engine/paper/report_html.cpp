#include <fmt/format.h>

#include "engine/common/revision.h"
#include "engine/figure/figure_file.h"
#include "engine/figure/svg_marks.h"
#include "engine/paper/paper.h"

namespace abft {
namespace {

using chart::escaped;

constexpr double kPanelWidth = 105;  // In millimetres.
constexpr const char* kStyle =
    "body{font:15px/1.5 sans-serif;color:#222;background:#fff;max-width:1240px;margin:2em auto;padding:0 1em}"
    "p,li{max-width:56em}h2{margin:1.6em 0 0}table{border-collapse:collapse;margin:1em 0}"
    "th,td{padding:.2em .7em;border-bottom:1px solid #ddd;text-align:right}"
    "th:nth-child(-n+3),td:nth-child(-n+3){text-align:left}svg{vertical-align:top;max-width:100%}"
    "section{break-inside:avoid}";

std::string table_html(const std::vector<std::vector<std::string>>& rows) {
  std::string html = "<table>";
  for (const std::vector<std::string>& row : rows) {
    html += "\n<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    html += "</tr>";
  }
  return html + "</table>\n";
}

std::string figure_html(const Figure& figure) {
  std::string html =
      fmt::format("<section><h2>Figure {}: {}</h2>\n<p>{} The data are in {}.</p>\n", figure.number,
                  escaped(figure.title), escaped(figure.caption + figure.remarks), figure.file_name());
  for (const std::vector<chart::Chart>& panels : figure.panels()) {
    for (const chart::Chart& panel : panels) html += chart::figure_svg({&panel, 1}, {kPanelWidth, 9});
    if (panels.size() > 1) html += "<br>";
  }
  return html + "</section>\n";
}

}  // namespace

std::string report_html(const Paper& paper) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta "
      "charset=\"utf-8\"><meta name=\"{3}\" content=\"{4}\"><title>{0}</title><style>{1}</style></head>\n"
      "<body><h1>{0}</h1>\n<p>The experiments of ApproxABFT (arXiv 2302.10469), repeated by ABFT Explorer. "
      "Figures "
      "are numbered as in the paper.</p>\n<h2>Summary</h2>\n{2}<ul>",
      escaped(paper.title), kStyle, table_html(summary_table(paper.findings)), kRevisionKey, kEngineRevision);
  for (const std::string& condition : paper.conditions) html += "<li>" + escaped(condition) + "</li>\n";
  html += "</ul>\n";
  for (const Figure& figure : paper.figures) html += figure_html(figure);
  return html + "</body></html>\n";
}

}  // namespace abft
