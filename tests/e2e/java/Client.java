// Debugs TillTest through the JDK's own JDI, and prints where each move ends.
import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.List;

public class Client {
    static VirtualMachine vm;
    static ThreadReference thread;

    static Event resume() throws Exception {
        vm.resume();
        for (;;) {
            for (Event event : vm.eventQueue().remove()) {
                if (event instanceof LocatableEvent paused) thread = paused.thread();
                if (event instanceof LocatableEvent || event instanceof ClassPrepareEvent) return event;
            }
        }
    }

    static void show(String move) throws Exception {
        StackFrame frame = thread.frame(0);
        ObjectReference till = frame.thisObject();
        Value total = till.getValue(till.referenceType().fieldByName("total"));
        System.out.println(move + " " + frame.location().lineNumber() + " " + total);
    }

    static void goBack(String move) throws Exception {
        ClassType time = (ClassType) vm.classesByName("reprise.Time").get(0);
        time.invokeMethod(thread, time.methodsByName(move).get(0), List.of(), 0);
        resume();
        show(move);
    }

    static Event once(EventRequest request) throws Exception {
        request.enable();
        Event event = resume();
        request.disable();
        return event;
    }

    static void step(String name, int depth) throws Exception {
        StepRequest step = vm.eventRequestManager().createStepRequest(thread, StepRequest.STEP_LINE, depth);
        step.addClassExclusionFilter("org.*");
        step.enable();
        resume();
        vm.eventRequestManager().deleteEventRequest(step);
        show(name);
    }

    public static void main(String[] args) throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(each -> each.name().endsWith("SocketAttach")).findAny().get();
        var options = connector.defaultArguments();
        options.get("hostname").setValue("127.0.0.1");
        options.get("port").setValue(args[0]);
        vm = connector.attach(options);
        EventRequestManager requests = vm.eventRequestManager();
        ClassPrepareRequest prepare = requests.createClassPrepareRequest();
        prepare.addClassFilter("TillTest");
        prepare.enable();
        vm.eventQueue().remove();
        ReferenceType type = ((ClassPrepareEvent) resume()).referenceType();

        requests.createBreakpointRequest(type.locationsOfLine(Integer.parseInt(args[1])).get(0)).enable();
        resume();
        show("breakpoint");
        ObjectReference till = thread.frame(0).thisObject();
        Method add = type.methodsByName("add").get(0);
        System.out.println("call " + till.invokeMethod(thread, add, List.of(vm.mirrorOf(1000)), 0));

        WatchpointRequest watch = requests.createModificationWatchpointRequest(type.fieldByName("total"));
        watch.enable();
        goBack("reverse");
        goBack("reverse");
        watch.disable();
        step("out", StepRequest.STEP_OUT);
        goBack("backInto");
        thread.popFrames(thread.frame(0));
        show("drop");
        step("into", StepRequest.STEP_INTO);
        step("over", StepRequest.STEP_OVER);
        goBack("back");
        goBack("backOut");

        StackFrame frame = thread.frame(0);
        frame.setValue(frame.visibleVariableByName("cents"), vm.mirrorOf(99));
        ObjectReference fresh = ((ClassType) type).newInstance(thread, type.methodsByName("<init>").get(0), List.of(), 0);
        fresh.setValue(type.fieldByName("total"), vm.mirrorOf(5));
        ArrayReference array = ((ArrayType) vm.classesByName("int[]").get(0)).newInstance(2);
        array.setValue(1, vm.mirrorOf(7));
        frame = thread.frame(0);
        System.out.println("set " + frame.getValue(frame.visibleVariableByName("cents")) + " "
            + fresh.getValue(type.fieldByName("total")) + " " + array.getValue(1));

        MethodEntryRequest entry = requests.createMethodEntryRequest();
        entry.addClassFilter(type);
        once(entry);
        show("entry");
        once(requests.createAccessWatchpointRequest(type.fieldByName("total")));
        show("read");
        MethodExitRequest exit = requests.createMethodExitRequest();
        exit.addClassFilter("Till*");
        show("exit " + ((MethodExitEvent) once(exit)).returnValue());

        requests.deleteAllBreakpoints();
        watch.enable();
        goBack("reverse");
        goBack("reverse");
        watch.disable();
        BreakpointRequest second = requests.createBreakpointRequest(add.location());
        second.addCountFilter(2);
        once(second);
        show("second");
        vm.dispose();
    }
}
