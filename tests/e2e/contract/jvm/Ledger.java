// The twin of ledger.js. A comment at the end of a line is the name by which tests know it.
public class Ledger {
    static int tick = 0;
    static int sum = 0;

    static class Account {
        int cents;

        int add(int amount) {
            int before = this.cents; // enter
            this.cents = before + amount; // write
            return this.cents; // return
        }
    }

    static int descend(int depth) {
        tick += 1; // descend
        if (depth > 0) {
            sum += descend(depth - 1);
            tick += 1; // ascend
        }
        return depth;
    }

    static void maze() {
        tick += 1; // mazeStart
        while (tick < 20) {
            sum += descend(tick % 3);
            tick += 1; // turn
        }
        tick += sum; // mazeEnd
    }

    static int callback() {
        return 1; // callback
    }

    static void refuse(String word) {
        throw new IllegalStateException(word); // throw
    }

    public static void main(String[] args) {
        Account account = new Account(); // make
        Account other = new Account();
        int total = 0;
        for (int round = 1; round <= 5; round++) {
            total = account.add(10 * round); // call
            System.out.println("round " + round); // say
        }
        other.cents = total; // copy
        maze();
        Relay.relay(Ledger::callback); // relay
        total += 1; // relayed
        try {
            refuse("early");
        } catch (IllegalStateException expected) {
            total += 1;
        }
        System.out.println("drawn " + (int) (Math.random() * 1e9) + " " + total); // draw
        throw new IllegalStateException("late"); // fail
    }
}
