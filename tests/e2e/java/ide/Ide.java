// Debugs Shop.java through JDI as IntelliJ does, and prints what it sees. Up to "backwards" it asks
// nothing that a live JVM cannot answer, so the JDK's own agent must give the same lines.
package ide;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.file.*;
import java.util.*;

public class Ide {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static ThreadReference thread;
    static EventSet pause;
    static List<String> source;
    static final List<String> passed = new ArrayList<>(); // events that suspended nothing

    static void say(String what, Object... values) {
        System.out.println(what + ": " + Arrays.toString(values).replaceAll("^.|.$", ""));
    }

    static String mark(Location location) {
        if (!location.declaringType().name().startsWith("ide."))
            return location.declaringType().name() + "." + location.method().name();
        return source.get(location.lineNumber() - 1).replaceAll(".*// |^ +", "");
    }

    static String here() throws Exception {
        return mark(thread.frame(0).location());
    }

    static Event resume() throws Exception {
        pause.resume();
        for (;;) {
            pause = vm.eventQueue().remove();
            Event first = pause.iterator().next();
            if (first instanceof LocatableEvent located) thread = located.thread();
            if (pause.suspendPolicy() != EventRequest.SUSPEND_NONE || first instanceof VMDeathEvent) return first;
            if (first instanceof LocatableEvent located) passed.add(mark(located.location()));
            if (first instanceof ThreadDeathEvent death) passed.add("end of " + death.thread().name());
        }
    }

    static Event until(EventRequest request) throws Exception {
        request.enable();
        Event event = resume();
        requests.deleteEventRequest(request);
        return event;
    }

    static ReferenceType type(String name) {
        return vm.classesByName(name).get(0);
    }

    // Like any IDE, it waits for a class that is not there yet.
    static ReferenceType await(String name) throws Exception {
        if (!vm.classesByName(name).isEmpty()) return type(name);
        ClassPrepareRequest request = requests.createClassPrepareRequest();
        request.addClassFilter(name);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        return ((ClassPrepareEvent) until(request)).referenceType();
    }

    static BreakpointRequest breakpoint(String owner, String mark) throws Exception {
        int line = 1;
        while (!source.get(line - 1).endsWith("// " + mark)) line++;
        return requests.createBreakpointRequest(await(owner).locationsOfLine(line).get(0));
    }

    static void runTo(String mark) throws Exception {
        until(breakpoint("ide.Shop", mark));
    }

    static StepRequest step(int size, int depth, String... skipped) {
        StepRequest request = requests.createStepRequest(thread, size, depth);
        for (String pattern : skipped) request.addClassExclusionFilter(pattern);
        request.addCountFilter(1);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        return request;
    }

    static <T extends Value> T local(String name) throws Exception {
        StackFrame frame = thread.frame(0);
        @SuppressWarnings("unchecked")
        T value = (T) frame.getValue(frame.visibleVariableByName(name));
        return value;
    }

    static Value field(ObjectReference object, String name) {
        return object.getValue(object.referenceType().fieldByName(name));
    }

    static Value call(ObjectReference object, String name, String signature, Value... arguments) throws Exception {
        Method method = ((ClassType) object.referenceType()).concreteMethodByName(name, signature);
        return object.invokeMethod(thread, method, List.of(arguments), ObjectReference.INVOKE_SINGLE_THREADED);
    }

    static String text(ObjectReference object) throws Exception {
        return ((StringReference) call(object, "toString", "()Ljava/lang/String;")).value();
    }

    // A renderer of collections copies the elements into a new array.
    static List<ObjectReference> shelf() throws Exception {
        var shelf = (ObjectReference) type("ide.Shop").getValue(type("ide.Shop").fieldByName("shelf"));
        var array = (ArrayReference) call(shelf, "toArray", "()[Ljava/lang/Object;");
        array.disableCollection();
        List<ObjectReference> items = array.getValues().stream().map(ObjectReference.class::cast).toList();
        array.enableCollection();
        return items;
    }

    static String escaped(String text) {
        StringBuilder ascii = new StringBuilder();
        text.chars().forEach(unit -> ascii.append(unit > 31 && unit < 127 ? (char) unit : "<" + Integer.toHexString(unit) + ">"));
        return ascii.toString();
    }

    static ObjectReference mug, pen, hidden, label, twin, lent, late;

    static void looksAtValues() throws Exception {
        runTo("first");
        mug = local("mug");
        pen = local("pen");
        hidden = shelf().get(2);
        StringReference typed = vm.mirrorOf("mug \uD83D\uDE00\0");
        say("strings", escaped(text(mug)), call(typed, "equals", "(Ljava/lang/Object;)Z", field(mug, "name")));

        ObjectReference card = local("card");
        Method price = type("ide.Shop$Item").methodsByName("price").get(0);
        say("super", card.invokeMethod(thread, price, List.of(), 0),
            card.invokeMethod(thread, price, List.of(), ObjectReference.INVOKE_NONVIRTUAL));

        vm.suspend();
        int count = thread.suspendCount();
        vm.resume();
        say("thread dump", count, thread.suspendCount(), here());
    }

    static void filters() throws Exception {
        MethodEntryRequest entry = requests.createMethodEntryRequest();
        entry.addClassFilter(type("ide.Shop$Priced"));
        BreakpointRequest beside = breakpoint("ide.Shop$Gift", "free");
        beside.enable();
        until(entry);
        beside.disable();
        say("subtype", here(), pause.size());

        BreakpointRequest sale = breakpoint("ide.Shop$Item", "sell");
        sale.addInstanceFilter(pen);
        sale.addCountFilter(2);
        until(sale);
        say("instance", local("count"), thread.frame(0).thisObject().equals(pen));

        BreakpointRequest logged = breakpoint("ide.Shop$Item", "sell");
        logged.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        logged.enable();
        WatchpointRequest change = requests.createModificationWatchpointRequest(type("ide.Shop$Item").fieldByName("sold"));
        change.addInstanceFilter(mug);
        say("field of one", ((ModificationWatchpointEvent) until(change)).valueToBe(), field(pen, "sold"));
        runTo("label");
        logged.disable();
        say("passed", passed.toArray());
    }

    static void steps() throws Exception {
        StepRequest out = step(StepRequest.STEP_LINE, StepRequest.STEP_OUT);
        out.enable();
        MethodExitRequest exit = requests.createMethodExitRequest();
        exit.addClassFilter(type("ide.Shop"));
        exit.addThreadFilter(thread);
        label = (ObjectReference) ((MethodExitEvent) until(exit)).returnValue();
        resume();
        requests.deleteEventRequest(out);
        say("returned", here(), text(label));
        until(step(StepRequest.STEP_LINE, StepRequest.STEP_OVER));
        say("stored", here(), label.equals(local("label")));

        long before = thread.frame(0).location().codeIndex();
        until(step(StepRequest.STEP_MIN, StepRequest.STEP_OVER));
        say("bytecode", here(), thread.frame(0).location().codeIndex() - before);

        BreakpointRequest outer = breakpoint("ide.Shop", "twice");
        outer.addCountFilter(2);
        until(outer);
        thread.popFrames(thread.frame(0));
        String caller = here();
        until(step(StepRequest.STEP_LINE, StepRequest.STEP_INTO, "java.*"));
        say("dropped", caller, here(), local("number"));

        runTo("jdk");
        until(step(StepRequest.STEP_LINE, StepRequest.STEP_INTO));
        say("into the JDK", here(), thread.frame(0).thisObject().equals(label));
        until(step(StepRequest.STEP_LINE, StepRequest.STEP_OUT));
        say("and out", here());
    }

    static void keepsIds() throws Exception {
        runTo("lend");
        lent = local("lent");
        twin = shelf().get(1);
        say("swapped", twin.equals(pen), text(twin), text(pen), shelf().get(2).equals(hidden));

        ThreadDeathRequest deaths = requests.createThreadDeathRequest();
        deaths.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        runTo("start");
        late = local("late");
        ThreadReference helper = local("helper");
        say("collected", lent.isCollected(), text(late), mug.equals(local("mug")), text(hidden));
        until(breakpoint("ide.Shop$Item", "sell"));
        say("thread", thread.equals(helper), thread.frame(0).thisObject().equals(late));
        passed.clear();
        deaths.enable();
        runTo("joined");
        deaths.disable();
        say("passed", passed.toArray());

        ReferenceType missing = await("java.util.NoSuchElementException");
        var thrown = (ExceptionEvent) until(requests.createExceptionRequest(missing, true, false));
        say("deferred", thrown.exception().referenceType().name(), thrown.location().method().name());
    }

    static void goBackTo(String owner, String mark) throws Exception {
        ClassType time = (ClassType) type("reprise.Time");
        time.invokeMethod(thread, time.methodsByName("reverse").get(0), List.of(), 0);
        until(breakpoint(owner, mark));
    }

    static void goesBack() throws Exception {
        goBackTo("ide.Shop", "lend");
        say("before the collection", lent.equals(local("lent")), text(lent), late.isCollected(), text(twin));
        goBackTo("ide.Shop", "swap");
        say("before the swap", twin.isCollected(), lent.isCollected(), shelf().get(1).equals(pen), text(label));

        // After these calls, the second item is not the one that the program has there.
        var shelf = (ObjectReference) type("ide.Shop").getValue(type("ide.Shop").fieldByName("shelf"));
        call(shelf, "remove", "(I)Ljava/lang/Object;", vm.mirrorOf(0));
        ObjectReference moved = (ObjectReference) field(shelf().get(1), "name");
        StringReference made = vm.mirrorOf("made");
        goBackTo("ide.Shop", "first");
        say("before the sales", field(mug, "sold"), label.isCollected(), text(moved), made.isCollected());
        runTo("joined");
        say("forwards again", late.equals(local("late")), shelf().get(1).equals(twin), field(late, "sold"));
    }

    // Takes the port and the source file.
    static void attach(String[] args) throws Exception {
        source = Files.readAllLines(Path.of(args[1]));
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(each -> each.name().endsWith("SocketAttach")).findAny().get();
        var options = connector.defaultArguments();
        options.get("hostname").setValue("127.0.0.1");
        options.get("port").setValue(args[0]);
        vm = connector.attach(options);
        requests = vm.eventRequestManager();
        pause = vm.eventQueue().remove();
    }

    public static void main(String[] args) throws Exception {
        attach(args);
        looksAtValues();
        filters();
        steps();
        keepsIds();
        if (!vm.classesByName("reprise.Time").isEmpty()) {
            System.out.println("backwards");
            goesBack();
        }

        // VS Code resumes after a step that it has not asked for. A replay pauses at its failure unasked.
        runTo("fail");
        if (vm.classesByName("reprise.Time").isEmpty()) requests.createExceptionRequest(null, false, true).enable();
        for (Event event; !((event = resume()) instanceof VMDeathEvent);)
            if (event instanceof ExceptionEvent thrown) say("paused at", mark(thrown.location()));
    }
}
