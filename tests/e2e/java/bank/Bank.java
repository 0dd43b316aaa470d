// Ends with an uncaught exception, while another thread waits.
package bank;

import java.util.*;
import java.util.concurrent.CountDownLatch;

public class Bank {
    static final int FEE = 2;

    static class Account {
        final String owner;
        int cents;

        Account(String owner) {
            this.owner = owner;
        }

        synchronized int pay(int amount) {
            cents += amount - FEE; // pay
            return cents; // paid
        }
    }

    static void guard(CountDownLatch never) {
        try {
            never.await(); // guard
        } catch (InterruptedException unused) {
        }
    }

    public static void main(String[] args) throws Exception {
        Thread guard = new Thread(() -> guard(new CountDownLatch(1)), "guard"); // first
        guard.setDaemon(true);
        guard.start();
        while (guard.getState() != Thread.State.WAITING) Thread.sleep(1);
        Account ann = new Account("Zoë 😀"), bob = new Account("bob");
        List<Account> all = new ArrayList<>(List.of(ann, bob));
        int[] squares = new int[250];
        int last = 0;
        for (int round = 1; round <= 3; round++) {
            last = ann.pay(10 * round); // ann
            bob.pay(round); // bob
            System.out.println("round " + round); // say
        }
        squares[120] = 120 * 120; // square
        Integer.parseInt("x" + last); // fail
    }
}
