package frameworks;

// A runner that reprise does not know.
public class HomeMade {
    static void refuses() {
        try {
            throw new IllegalArgumentException("as it should");
        } catch (IllegalArgumentException expected) {
            System.out.println("ok refuses");
        }
    }

    static void adds() {
        throw new AssertionError("two is not three"); // wrong
    }

    public static void main(String[] args) {
        try {
            adds();
        } catch (AssertionError error) {
            System.out.println(args.length > 0 ? "not ok" : "not ok: " + error.getMessage());
        }
        refuses();
        System.exit(3); // exit
    }
}
