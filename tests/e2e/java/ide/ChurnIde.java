// Moves through Churn.java at random, in both directions. At each pause it checks that the id of every
// box that it has ever seen names that box if it is alive, and never another.
package ide;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

public class ChurnIde extends Ide {
    static final Map<ObjectReference, Integer> seen = new LinkedHashMap<>();
    static int checked, wrong, lost, unborn;

    static int number(ObjectReference box) {
        return ((IntegerValue) field(box, "number")).value();
    }

    static void check() throws Exception {
        ClassType churn = (ClassType) type("ide.Churn");
        int newest = number(local("fresh"));
        Map<Integer, ObjectReference> alive = new HashMap<>();
        alive.put(newest, local("fresh"));
        var all = (ArrayReference) churn.invokeMethod(thread, churn.methodsByName("all").get(0), List.of(), 0);
        for (Value box : all.getValues()) alive.put(number((ObjectReference) box), (ObjectReference) box);
        for (var old : seen.entrySet()) {
            checked++;
            if (old.getKey().isCollected()) {
                if (alive.containsKey(old.getValue())) lost++;
                if (old.getValue() > newest) unborn++;
            } else if (number(old.getKey()) != old.getValue() || old.getValue() > newest) {
                wrong++;
            }
        }
        alive.forEach((number, box) -> seen.put(box, number));
    }

    static void wander() throws Exception {
        Random random = new Random(2);
        BreakpointRequest turn = breakpoint("ide.Churn", "turn");
        until(turn);
        for (int round = 0, moves = 0; moves < 10; moves++) {
            check();
            int goal = random.nextInt(3) == 0 ? random.nextInt(12) : Math.floorMod(round + random.nextInt(7) - 3, 12);
            for (; round > goal; round--) goBackTo("ide.Churn", "turn");
            turn = breakpoint("ide.Churn", "turn");
            if (round < goal) turn.addCountFilter(goal - round);
            if (round < goal) until(turn);
            round = goal;
        }
        say("wrong and lost", wrong, lost);
        System.err.printf("%d checks, %d before the box was made; %d ids for %d boxes%n",
            checked, unborn, seen.size(), new HashSet<>(seen.values()).size());
    }

    static void tellsNamesakesApart() throws Exception {
        until(breakpoint("ide.Churn", "namesakes"));
        say("namesakes", number(local("own")), number(local("foreign")));
    }

    // To show the result, VS Code asks for each exit of the class in the thread that steps.
    static void stepsOverManyCalls() throws Exception {
        until(breakpoint("ide.Churn", "recurse"));
        MethodExitRequest exits = requests.createMethodExitRequest();
        exits.addThreadFilter(thread);
        exits.addClassFilter(type("ide.Churn"));
        StepRequest over = step(StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        exits.enable();
        over.enable();
        MethodExitEvent last = null;
        while (resume() instanceof MethodExitEvent exit) last = exit;
        requests.deleteEventRequests(List.of(exits, over));
        say("last exit", last.method().name(), last.returnValue(), here());
    }

    // The first thread waits for the second. If it is virtual, it then has no carrier.
    static void followsThreads() throws Exception {
        until(breakpoint("ide.Churn", "arrive"));
        ThreadReference first = thread;
        ObjectReference own = local("held");
        until(breakpoint("ide.Churn", "arrive"));
        StackFrame waiting = first.frames().stream().filter(frame -> frame.location().method().name().startsWith("lambda$main")).findAny().get();
        say("two threads", thread.equals(first), own.equals(waiting.getValue(waiting.visibleVariableByName("held"))));
        BreakpointRequest leave = breakpoint("ide.Churn", "leave");
        leave.addThreadFilter(first);
        until(leave);
        say("the first again", thread.equals(first), own.equals(local("held")));
    }

    public static void main(String[] args) throws Exception {
        attach(args);
        wander();
        tellsNamesakesApart();
        stepsOverManyCalls();
        followsThreads();
        vm.dispose();
    }
}
