// Prints what a debugger could disturb: identity hashes and the ids of threads.
public class Ticker {
    static void show(Object fresh) {
        System.out.println(fresh.hashCode() + " " + new Object().hashCode() + " " + new Thread().getId());
    }

    public static void main(String[] args) throws Exception {
        for (;;) {
            show(new Object());
            Thread.sleep(5);
        }
    }
}
