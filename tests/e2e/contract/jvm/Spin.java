// The twin of spin.js. It computes for a while, and only then loads another file.
public class Spin {
    static int sum = 0;

    static void spin() {
        for (int turn = 0; turn < 2e7; turn++) {
            sum ^= turn; // spin
        }
    }

    public static void main(String[] args) {
        for (int round = 1; round <= 3; round++) {
            spin();
            System.out.println("round " + round); // say
        }
        Relay.relay(() -> sum);
    }
}
