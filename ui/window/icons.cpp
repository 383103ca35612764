#include "ui/window/icons.h"

#include <QApplication>
#include <QBuffer>
#include <QIconEngine>
#include <QImageReader>
#include <QPainter>
#include <QPalette>

namespace abft {
namespace {

// SVG paths on a grid of 20×20, in the order of Icon.
constexpr std::array kPaths{
    "M3 3v14h14M5.5 6h3.5l3.5 7.5h4.5",
    "M10 3l7.5 3.8L10 10.6 2.5 6.8zM2.5 10.2L10 14l7.5-3.8M2.5 13.6L10 17.4l7.5-3.8",
    "M7 5h10M7 10h10M7 15h10M3 5h.5M3 10h.5M3 15h.5",
    "M3 6h7M14 6h3M3 14h3M10 14h7M12 3.5v5M8 11.5v5",
    "M5 2.5h7l3.5 3.5v11.5H5zM7.5 10h5.5M7.5 13.5h5.5",
    "M10 5.5C8 4 5 3.8 2.5 4.3v11C5 14.8 8 15 10 16.5c2-1.5 5-1.7 7.5-1.2v-11C15 3.8 12 4 10 5.5v11",
    "M8 3L6 17M14 3l-2 14M3.5 7.5H17M3 12.5h13.5",
    "M5 5h10v10H5zM8 2v3M12 2v3M8 15v3M12 15v3M2 8h3M2 12h3M15 8h3M15 12h3",
    "M2.5 15.5v-11h5l1.5 2h7v2M2.5 15.5h13l2.5-7H5z",
    "M3.5 3.5h10.5l2.5 2.5v10.5h-13zM6.5 3.5v4h6v-4M6.5 16.5v-5h7v5",
    "M7 4L3.5 7.5 7 11M3.5 7.5H12a4.2 4.2 0 0 1 0 8.5H8",
    "M13 4l3.5 3.5L13 11M16.5 7.5H8a4.2 4.2 0 0 0 0 8.5h4",
    "M6.5 3h7M8 3v5l-3 4h10l-3-4V3M10 12v5.5",
    "M2.5 4h15v12h-15zM2.5 13.5l4.5-4.5 3.5 3.5 2.5-2.5 4.5 4"};

class LineIcon final : public QIconEngine {
 public:
  explicit LineIcon(const char* path) : path_(path) {}

  QIconEngine* clone() const override { return new LineIcon(path_); }

  void paint(QPainter* painter, const QRect& box, QIcon::Mode mode, QIcon::State state) override {
    painter->drawPixmap(box, pixmap(box.size() * painter->device()->devicePixelRatioF(), mode, state));
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QColor ink = QApplication::palette().color(
        mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active, QPalette::Text);
    QByteArray svg =
        QString(R"(<svg viewBox="0 0 20 20"><path d="%1" fill="none" stroke="%2" stroke-width="1.4" )"
                R"(stroke-linecap="round" stroke-linejoin="round"/></svg>)")
            .arg(path_, ink.name())
            .toUtf8();
    QBuffer bytes(&svg);
    QImageReader reader(&bytes, "svg");
    reader.setScaledSize(size);
    return QPixmap::fromImageReader(&reader);
  }

 private:
  const char* path_;
};

}  // namespace

QIcon icon_of(Icon icon) { return QIcon(new LineIcon(kPaths.at(static_cast<std::size_t>(icon)))); }

}  // namespace abft
