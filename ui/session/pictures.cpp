#include "ui/session/pictures.h"

#include <QPainter>

#include "ui/text_samples/token_text.h"

namespace abft {
namespace {

constexpr int kLargestSide = 384;
constexpr std::size_t kMostKept = 1000;

// Floats are stretched to fill the range, since normalised ones have no fixed black and white.
QImage picture_of(const Image& sample) {
  QImage picture(sample.size.width, sample.size.height, QImage::Format_RGB32);
  std::visit(
      [&](const auto& pixels) {
        const auto [darkest, brightest] = std::ranges::minmax(pixels);
        const bool stretched = sample.range != PixelRange::to_255 && brightest > darkest;
        for (Index pixel = 0; pixel < picture.sizeInBytes() / 4; ++pixel) {
          const auto level = [&](Index channel) {
            channel = std::min<Index>(channel, sample.size.channels - 1);
            const double value =
                pixels[sample.planar ? channel * (sample.size.values() / sample.size.channels) + pixel
                                     : pixel * sample.size.channels + channel];
            return static_cast<int>(stretched ? 255 * (value - darkest) / (brightest - darkest) : value);
          };
          picture.setPixel(static_cast<int>(pixel % picture.width()),
                           static_cast<int>(pixel / picture.width()), qRgb(level(0), level(1), level(2)));
        }
      },
      sample.pixels);
  return std::max(picture.width(), picture.height()) > kLargestSide
             ? picture.scaled(kLargestSide, kLargestSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
             : picture;
}

// Numbers that are no picture become a trace for each channel, or one trace for a table's row.
QImage traces_of(const Image& sample) {
  constexpr int kSide = 128;
  constexpr Index kMostTraces = 6;
  const std::vector<double> values =
      std::visit([](const auto& all) { return std::vector<double>(all.begin(), all.end()); }, sample.pixels);
  const Index length = sample.size.width > 1 ? sample.size.width : std::ssize(values);
  const Index traces = std::min(std::ssize(values) / length, kMostTraces);
  const auto [lowest, highest] = std::ranges::minmax(values);
  QImage picture(kSide, kSide, QImage::Format_RGB32);
  picture.fill(Qt::white);
  QPainter painter(&picture);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen({Qt::darkBlue, 2});
  for (Index trace = 0; trace < traces; ++trace) {
    QPolygonF line;
    for (Index place = 0; place < length; place += divide_up<Index>(length, Index{4} * kSide)) {
      const double level =
          highest > lowest ? (values[trace * length + place] - lowest) / (highest - lowest) : 0.5;
      line << QPointF(kSide * (static_cast<double>(place) + 0.5) / static_cast<double>(length),
                      kSide * (static_cast<double>(trace) + 0.9 - 0.8 * level) / static_cast<double>(traces));
    }
    painter.drawPolyline(line);
  }
  return picture;
}

// Its first words, for a page that has room only for a picture.
QImage page_of(const QString& text) {
  constexpr int kMargin = 16;
  QImage picture(kLargestSide, kLargestSide, QImage::Format_RGB32);
  picture.fill(Qt::white);
  QPainter painter(&picture);
  QFont font = painter.font();
  font.setPixelSize(kLargestSide / 16);
  painter.setFont(font);
  painter.drawText(picture.rect().adjusted(kMargin, kMargin, -kMargin, -kMargin),
                   Qt::AlignVCenter | Qt::TextWordWrap,
                   painter.fontMetrics().elidedText(text, Qt::ElideRight, 8 * kLargestSide));
  return picture;
}

QImage image_of(const Subject& subject, Index sample) {
  if (subject.info().text) return page_of(flattened(pieces_of(subject, sample)));
  const Image loaded = subject.data->load(sample, subject.info().input.channels);
  return subject.info().preprocessing.takes_pictures ? picture_of(loaded) : traces_of(loaded);
}

}  // namespace

Pictures::Pictures(const Sources& sources, Messages& messages) : sources_(sources), messages_(messages) {
  connect(&sources, &Sources::about_to_open, this, [this] {
    thread_.stop();
    images_.clear();
  });
}

QPixmap Pictures::of(Index sample, int side, double pixel_ratio) {
  if (!sources_.evaluator() || sample < 0 || sample >= sources_.evaluator()->subject().data->size) return {};
  if (images_.size() > kMostKept && !images_.contains(sample)) images_.clear();
  const auto [entry, is_new] = images_.try_emplace(sample);
  if (is_new) load_missing();
  const QImage& image = entry->second;
  if (image.isNull()) return {};
  const int pixels = qRound(side * pixel_ratio);
  // A small picture keeps its sharp pixels.
  QPixmap picture = QPixmap::fromImage(
      image.scaled(pixels, pixels, Qt::KeepAspectRatio,
                   2 * image.width() > pixels ? Qt::SmoothTransformation : Qt::FastTransformation));
  picture.setDevicePixelRatio(pixel_ratio);
  return picture;
}

void Pictures::load_missing() {
  std::vector<Index> missing;
  for (const auto& [sample, image] : images_) {
    if (image.isNull()) missing.push_back(sample);
  }
  thread_.submit([this, missing, subject = sources_.evaluator()->subject()](const std::stop_token& stop) {
    try {
      for (const Index sample : missing) {
        if (stop.stop_requested()) return;
        post(*this, stop, [this, sample, image = image_of(subject, sample)] {
          images_[sample] = image;
          Q_EMIT loaded();
        });
      }
    } catch (const std::exception& error) {
      post(*this, stop, [this, message = message_of(error)] { Q_EMIT messages_.failed(message); });
    }
  });
}

}  // namespace abft
