#pragma once

#include <QPixmap>

#include "ui/session/sources.h"

// Loads samples as small pictures on another thread, and keeps them while the data are open.
namespace abft {

class Pictures : public QObject {
  Q_OBJECT

 public:
  Pictures(const Sources& sources, Messages& messages);

  // Null until `loaded` says that it is there.
  QPixmap of(Index sample, int side, double pixel_ratio);

 Q_SIGNALS:
  void loaded();

 private:
  void load_missing();

  const Sources& sources_;
  Messages& messages_;
  std::map<Index, QImage> images_;  // One that is asked for but missing is null.
  JobThread thread_;
};

}  // namespace abft
