// Several seconds of the small calls, objects and collections that business code is made of.
import java.util.*;

public class Orders {
    static final Map<String, Integer> totals = new HashMap<>();

    static int price(int order) {
        int cents = 0;
        for (String part : ("tea,jam,rye," + order).split(",")) cents += part.hashCode() & 0xff;
        return cents;
    }

    static void book(int order) {
        String customer = "customer " + order % 1000;
        int cents = price(order);
        totals.merge(customer, cents, Integer::sum);
    }

    public static void main(String[] args) {
        for (int order = 0; order < 20_000_000; order++) {
            book(order);
        }
        System.out.println(totals.size());
    }
}
