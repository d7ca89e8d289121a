// Eigen's matrix product, for C. It is native code, and needs no C++ library.
#include "matrix.h"

// An enclave cannot run the instruction.
#define EIGEN_NO_CPUID
#include <Eigen/Core>

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Factor = Eigen::Map<const Matrix>;

// Without exceptions, Eigen calls this to fail when the heap is full.
void *operator new(std::size_t) { abort(); }

void multiply(float *product, const float *first, const float *second, int rows, int inner,
              int columns, transposed which) {
  auto result = Eigen::Map<Matrix>(product, rows, columns);
  if (which == FIRST)
    result.noalias() = Factor(first, inner, rows).transpose() * Factor(second, inner, columns);
  else if (which == SECOND)
    result.noalias() = Factor(first, rows, inner) * Factor(second, columns, inner).transpose();
  else
    result.noalias() = Factor(first, rows, inner) * Factor(second, inner, columns);
}
