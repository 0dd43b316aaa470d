// Only computes, on one thread.
public class Sieve {
    public static void main(String[] args) {
        int primes = 0;
        for (int round = 0; round < 60; round++) {
            boolean[] struck = new boolean[3_000_000];
            for (int n = 2; n < struck.length; n++) {
                if (struck[n]) continue;
                primes++;
                for (int multiple = 2 * n; multiple < struck.length; multiple += n) struck[multiple] = true;
            }
        }
        System.out.println(primes);
    }
}
