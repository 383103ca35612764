#pragma once

#include <QObject>
#include <functional>

#include "ui/session/job_messages.h"

// Carries what any part of the window has to tell the user. The main window shows it.
namespace abft {

class Messages : public QObject {
  Q_OBJECT

 public:
  // Runs a step, and turns bad input into the `failed` signal.
  bool attempt(const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const std::exception& error) {
      Q_EMIT failed(message_of(error));
      return false;
    }
  }

 Q_SIGNALS:
  void failed(const QString& message);
  void informed(const QString& message);
};

}  // namespace abft
