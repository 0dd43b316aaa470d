// A debugger of a running Ticker. It looks about at a breakpoint, and then exits or calls a method.
import com.sun.jdi.*;
import com.sun.jdi.event.*;
import java.util.List;

public class Live {
    static Event await(VirtualMachine vm, Class<?> kind) throws Exception {
        for (;;) for (Event event : vm.eventQueue().remove()) if (kind.isInstance(event)) return event;
    }

    public static void main(String[] args) throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(each -> each.name().endsWith("SocketAttach")).findAny().get();
        var options = connector.defaultArguments();
        options.get("hostname").setValue("127.0.0.1");
        options.get("port").setValue(args[0]);
        VirtualMachine vm = connector.attach(options);
        var prepare = vm.eventRequestManager().createClassPrepareRequest();
        prepare.addClassFilter("Ticker");
        prepare.enable();
        vm.resume();
        ReferenceType type = ((ClassPrepareEvent) await(vm, ClassPrepareEvent.class)).referenceType();
        vm.eventRequestManager().createBreakpointRequest(type.methodsByName("show").get(0).location()).enable();
        ThreadReference thread = null;
        ObjectReference shown = null;
        for (int hit = 0; hit < 3; hit++) {
            vm.resume();
            thread = ((BreakpointEvent) await(vm, BreakpointEvent.class)).thread();
            shown = (ObjectReference) thread.frame(0).getArgumentValues().get(0);
            vm.allClasses();
        }
        if (args[1].equals("call")) {
            shown.invokeMethod(thread, shown.referenceType().methodsByName("hashCode").get(0), List.of(), 0);
        }
        vm.exit(7);
    }
}
