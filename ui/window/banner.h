#pragma once

#include <QFrame>
#include <QLabel>
#include <QPushButton>
#include <functional>

// Shows errors without blocking the window.
namespace abft {

// A message that stays until it is dismissed, and stops nothing. It may offer one way on.
class Banner : public QFrame {
  Q_OBJECT

 public:
  Banner();

  void show_message(const QString& message, const QString& offer = {}, std::function<void()> action = {});
  QString message() const { return isHidden() ? QString() : text_->text(); }

 private:
  QLabel* text_;
  QPushButton* offer_;
  std::function<void()> action_;
};

}  // namespace abft
