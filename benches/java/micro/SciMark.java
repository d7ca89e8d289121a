package bench;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.util.Arrays;
import jnt.scimark2.Constants;
import jnt.scimark2.FFT;
import jnt.scimark2.LU;
import jnt.scimark2.MonteCarlo;
import jnt.scimark2.Random;
import jnt.scimark2.SOR;
import jnt.scimark2.SparseCompRow;

/** SciMark's kernels at its usual sizes. Its own driver would run each for a fixed time instead. */
@Trusted
public final class SciMark {
  private static final int DARTS = 10_000;
  private static final int ROWS = Constants.SPARSE_SIZE_M;
  private static final int PER_ROW = Constants.SPARSE_SIZE_nz / ROWS;

  private final Random random = new Random(Constants.RANDOM_SEED);
  private final double[] signal = vector(2 * Constants.FFT_SIZE);
  private final double[][] grid = square(Constants.SOR_SIZE);
  private final double[][] dense = square(Constants.LU_SIZE);
  private final double[][] factors = square(Constants.LU_SIZE);
  private final double[] operand = vector(ROWS);
  private final double[] nonZeros = vector(ROWS * PER_ROW);
  private final int[] rowStarts = new int[ROWS + 1];
  private final int[] columns = new int[ROWS * PER_ROW];

  public SciMark() {
    for (int row = 0; row < ROWS; row++) {
      rowStarts[row + 1] = (row + 1) * PER_ROW;
      for (int i = 0; i < PER_ROW; i++) {
        columns[row * PER_ROW + i] = i * Math.max(1, row / PER_ROW);
      }
    }
  }

  /** Runs a kernel so many times, and returns a checksum of its result. */
  @Declassify
  public long run(String kernel, int count) {
    return switch (kernel) {
      case "fft" -> transform(count);
      case "sor" -> relax(count);
      case "monte-carlo" -> integrate(count);
      case "sparse" -> multiply(count);
      case "lu" -> factor(count);
      default -> throw new IllegalArgumentException("there is no kernel " + kernel);
    };
  }

  private long transform(int count) {
    for (int i = 0; i < count; i++) {
      FFT.transform(signal);
      FFT.inverse(signal);
    }
    return Arrays.hashCode(signal);
  }

  private long relax(int count) {
    SOR.execute(1.25, grid, count);
    return Arrays.hashCode(grid[grid.length / 2]);
  }

  private long integrate(int count) {
    return Double.doubleToLongBits(MonteCarlo.integrate(Math.multiplyExact(count, DARTS)));
  }

  private long multiply(int count) {
    double[] product = new double[ROWS];
    SparseCompRow.matmult(product, nonZeros, rowStarts, columns, operand, count);
    return Arrays.hashCode(product);
  }

  private long factor(int count) {
    int[] pivots = new int[dense.length];
    for (int i = 0; i < count; i++) {
      for (int row = 0; row < dense.length; row++) {
        System.arraycopy(dense[row], 0, factors[row], 0, dense.length);
      }
      LU.factor(factors, pivots);
    }
    return Arrays.hashCode(factors[dense.length - 1]);
  }

  private double[] vector(int length) {
    double[] values = new double[length];
    for (int i = 0; i < length; i++) {
      values[i] = random.nextDouble();
    }
    return values;
  }

  private double[][] square(int size) {
    double[][] rows = new double[size][];
    for (int i = 0; i < size; i++) {
      rows[i] = vector(size);
    }
    return rows;
  }
}
