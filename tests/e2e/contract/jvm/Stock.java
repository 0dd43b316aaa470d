// The twin of stock.js. A comment at the end of a line is the name by which tests know it.
public class Stock {
    static class Shelf {
        int count = 1; // first
    }

    static int twice(int number) {
        return 2 * number;
    }

    static void fill(Shelf shelf, int[] slots) {
        for (int i = 0; i < 10000; i++) shelf.count += 1; // loop
        shelf.count = twice(4); // call
        java.util.Arrays.fill(slots, 7); // library
    }

    static void refuse(String word) {
        try {
            throw new IllegalStateException(word); // throw
        } finally {
            twice(1);
        }
    }

    static void report(Shelf shelf, int[] slots, int left) {
        left += shelf.count; // add
        left = twice(left); // double
        try {
            refuse("early");
        } catch (IllegalStateException expected) {
            twice(1);
        }
        try {
            Integer.parseInt("nowhere"); // parse
        } catch (NumberFormatException expected) {
            twice(1);
        }
        throw new IllegalStateException("late " + left + slots.length); // fail
    }

    public static void main(String[] args) {
        int[] slots = {0, 0};
        Shelf shelf = new Shelf();
        fill(new Shelf(), new int[1]);
        fill(shelf, slots);
        report(shelf, slots, 3);
    }
}
