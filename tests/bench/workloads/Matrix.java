// Only computes, in the plain loops that a compiler does best with.
public class Matrix {
    static final int SIZE = 500;

    public static void main(String[] args) {
        double[][] a = new double[SIZE][SIZE], product = new double[SIZE][SIZE];
        for (int row = 0; row < SIZE; row++) java.util.Arrays.fill(a[row], row);
        for (int round = 0; round < 4; round++) {
            for (int row = 0; row < SIZE; row++) {
                for (int column = 0; column < SIZE; column++) {
                    double sum = 0;
                    for (int k = 0; k < SIZE; k++) sum += a[row][k] * a[k][column];
                    product[row][column] = sum;
                }
            }
        }
        System.out.println(product[7][9]);
    }
}
