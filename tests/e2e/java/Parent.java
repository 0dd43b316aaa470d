// Runs a command, and passes on what it prints.
public class Parent {
    public static void main(String[] args) throws Exception {
        Process child = new ProcessBuilder(args).start();
        System.out.print("java heard " + new String(child.getInputStream().readAllBytes()));
        System.exit(child.waitFor());
    }
}
