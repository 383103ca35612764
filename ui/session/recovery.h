#pragma once

#include <QLockFile>
#include <QTimer>

#include "ui/session/session.h"

namespace abft {

// Keeps a copy of unsaved work on disk, which only a crash leaves behind.
class Recovery : public QObject {
  Q_OBJECT

 public:
  explicit Recovery(Session& session);
  ~Recovery() override;

  // Makes studies of what crashed windows left, and returns the newest.
  static std::optional<Path> rescue();

 private:
  void save();

  Session& session_;
  Path path_;
  QLockFile lock_;
  QTimer delay_;
  std::optional<JobThread> writer_{std::in_place};
};

}  // namespace abft
