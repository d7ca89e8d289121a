#ifdef __cplusplus
extern "C" {
#endif

enum transposed { NEITHER, FIRST, SECOND };

/* product (rows x columns) = first (rows x inner) * second (inner x columns), each row after row.
 * One of the two factors may be given as its transpose. */
void multiply(float *product, const float *first, const float *second, int rows, int inner,
              int columns, enum transposed which);

#ifdef __cplusplus
}
#endif
