// Computes without a loop, and then sleeps.
public class Busy {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static void nap() throws Exception {
        Thread.sleep(300);
    }

    public static void main(String[] args) throws Exception {
        System.out.println(fib(args.length == 0 ? 41 : 1));
        nap();
    }
}
