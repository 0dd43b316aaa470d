import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.LongUnaryOperator;
import org.junit.FixMethodOrder;
import org.junit.Test;
import org.junit.runners.MethodSorters;

/** Each test but the first fails, for a cause of another kind. */
@FixMethodOrder(MethodSorters.NAME_ASCENDING)
public class CausesTest {
  static class Settings {
    static int limit = 100;

    static void restrict(int most) {
      limit = most; // leak
    }
  }

  static class Account {
    int balance;

    void deposit(int amount, Runnable meanwhile) {
      int before = balance;
      meanwhile.run();
      balance = before + amount; // lost update
    }
  }

  record Parcel(String name, long grams) {}

  static boolean accepts(String body) {
    return body.length() <= Settings.limit;
  }

  static int median(List<Integer> numbers) {
    numbers.sort(null); // sort
    return numbers.get(numbers.size() / 2);
  }

  static int rateOf(String text) {
    int rate = 0;
    try {
      rate = Integer.parseInt(text); // swallowed
    } catch (NumberFormatException e) {
      // The default stays.
    }
    return rate;
  }

  static LongUnaryOperator pricing() {
    long gramsPerKilo = 100; // constant
    return grams -> grams / gramsPerKilo;
  }

  static void await(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  public void aRefusesLargeBodies() {
    for (int most = 5000; most > 0; most--) Settings.restrict(most);
    assertTrue(!accepts("large"));
  }

  @Test
  public void acceptsSmallBodies() {
    assertTrue(accepts("small"));
  }

  @Test
  public void addsDeposits() throws Exception {
    Account account = new Account();
    CountDownLatch hasRead = new CountDownLatch(1);
    CountDownLatch mayWrite = new CountDownLatch(1);
    Runnable pause =
        () -> {
          hasRead.countDown();
          await(mayWrite);
        };
    Thread other = new Thread(() -> account.deposit(30, pause));
    other.start();
    await(hasRead);
    account.deposit(12, () -> {});
    mayWrite.countDown();
    other.join();
    assertEquals(42, account.balance);
  }

  @Test
  public void keepsOrder() {
    List<Integer> times = new ArrayList<>(List.of(30, 10, 20));
    assertEquals(20, median(times));
    assertEquals(30, (int) times.get(0));
  }

  @Test
  public void readsRates() {
    assertEquals(7, rateOf("7%"));
  }

  @Test
  public void weighsParcels() throws Exception {
    Map<String, Parcel> parcels = new HashMap<>();
    parcels.put("tea", new Parcel("tea", 2000));
    long[] kilos = new long[1];
    for (Parcel parcel : parcels.values()) {
      FutureTask<Long> weighing = new FutureTask<>(() -> pricing().applyAsLong(parcel.grams()));
      new Thread(weighing).start();
      kilos[0] += weighing.get(); // total
    }
    assertEquals("2 kg", kilos[0] + " kg");
  }

  @Test
  public void wrapsParcels() {
    Map<String, Parcel> parcels = new HashMap<>();
    parcels.put("tea", new Parcel("tea", 2000));
    parcels.remove("tea"); // removed
    assertEquals("tea", parcels.get("tea").name());
  }

  static String label(int length) {
    return "field " + length * 2;
  }

  static int quantityOf(String field) {
    String digits = field.substring(1); // digits
    try {
      return Integer.parseInt(digits);
    } catch (NumberFormatException e) {
      throw new IllegalStateException(label(field.length()), e);
    }
  }

  static String area(int width, int height) {
    return width + " by " + height; // area
  }

  @Test
  public void yieldsQuantities() {
    quantityOf("x 2");
  }

  @Test
  public void yieldsAreas() {
    rateOf("none");
    assertEquals("3 x 4", area(3, 4));
  }
}
