#include "engine/common/error.h"
#include "engine/figure/conversion.h"

namespace abft::chart {

std::string pdf_of(const std::string& /*svg*/) {
  throw InputError("needs the libraries of the window, which this build lacks. Write .svg instead.");
}

std::string png_of(const std::string& svg, double /*dots_per_inch*/) { return pdf_of(svg); }

}  // namespace abft::chart
