// The main function of tests that run models.
#include <gmock/gmock.h>

#include "engine/model/process.h"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  abft::configure_process();
  return RUN_ALL_TESTS();
}
