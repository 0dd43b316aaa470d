package shop;

import java.util.List;

public final class Rates {
    public int rate(String country) {
        int percent = country.length() * 10; // first
        return percent; // returns
    }

    public int total(List<Integer> prices) {
        int sum = 0;
        for (int price : prices)
            sum += price;
        return sum + rate(sum > 100 ? "far" : "uk"); // calls
    }

    public static String currency() {
        return "EUR"; // currency
    }
}
