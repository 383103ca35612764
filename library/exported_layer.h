#pragma once

#include "abft/protector.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/shipment.h"

// What the library's two protectors share.
namespace abft {

ShippedLayer read_layer(const std::string& path, const std::string& name);

Protector::Counts counts_in(const Tally& tally);

template <class T>
void check_matrix(const ShippedLayer& layer, const char* name, const Matrix<T>& matrix, int rows,
                  int columns) {
  if (matrix.data && matrix.rows == rows && matrix.columns == columns && matrix.row_step > 0 &&
      matrix.column_step > 0)
    return;
  throw InputError(std::string(name) + " of " + in_quotes(layer.name) + " has to be " +
                   size_text(std::array<Index, 2>{rows, columns}) +
                   ", with data and positive steps. Its thresholds hold for that shape.");
}

}  // namespace abft
