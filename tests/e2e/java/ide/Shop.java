// What Ide.java debugs. It finds each line by the mark at its end.
package ide;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

public class Shop {
    interface Priced {
        int price();
    }

    static class Item implements Priced {
        final String name;
        int sold;

        Item(String name) {
            this.name = name;
        }

        public int price() {
            return 10; // price
        }

        void sell(int count) {
            sold += count; // sell
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static class Gift extends Item {
        Gift(String name) {
            super(name);
        }

        @Override
        public int price() {
            return 0; // free
        }
    }

    static final List<Item> shelf = new ArrayList<>();

    static StringBuilder label(Item item) {
        return new StringBuilder(item.name); // label
    }

    static int twice(int number) {
        return 2 * number; // twice
    }

    static WeakReference<Item> borrow() {
        Item lent = new Item("lent");
        return new WeakReference<>(lent); // lend
    }

    public static void main(String[] args) throws Exception {
        Item mug = new Item("mug \uD83D\uDE00\0"), pen = new Item("pen");
        Item card = new Gift("card");
        shelf.addAll(List.of(mug, pen, new Item("hidden")));
        int total = card.price(); // first
        for (int round = 1; round <= 3; round++) {
            mug.sell(round);
            pen.sell(10 * round);
        }
        StringBuilder label = label(pen); // call
        total += twice(twice(1)); // nested
        String text = label.toString(); // jdk
        shelf.set(1, new Item("twin")); // swap
        WeakReference<Item> loan = borrow();
        System.gc(); // collect
        Item late = new Item(loan.get() == null ? "cleared" : "kept");
        Thread helper = new Thread(() -> {
            late.sell(1); // help
        }, "helper");
        helper.start(); // start
        helper.join();
        new StringJoiner(text).add(late.name); // joined
        try {
            new ArrayList<Item>().iterator().next();
        } catch (java.util.NoSuchElementException expected) {
            total++;
        }
        if (args.length > 0) throw new IllegalStateException("total " + total); // fail
    }
}
