// Serves one editor with Microsoft's java-debug, which is VS Code's Java debugger. It prints its port.
// Eclipse's language server would give it the sources and evaluate expressions; these proxies do the
// little of that which the test needs.
package ide;

import com.microsoft.java.debug.core.adapter.*;
import com.sun.jdi.*;
import io.reactivex.Observable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.*;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.CompletableFuture;

public class VsCode {
    interface Answer {
        Object to(Object[] arguments) throws Exception;
    }

    static final ProviderContext providers = new ProviderContext();

    static void provide(Class<? extends IProvider> type, Map<String, Answer> answers) {
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (answers.containsKey(method.getName())) return answers.get(method.getName()).to(arguments);
            if (method.isDefault()) return InvocationHandler.invokeDefault(proxy, method, arguments);
            return method.getReturnType() == boolean.class ? false : null;
        };
        providers.registerProvider(type, (IProvider) Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    static Object invoke(Object[] arguments) throws Exception {
        var object = (ObjectReference) arguments[0];
        Method method = ((ClassType) object.referenceType()).concreteMethodByName((String) arguments[1], (String) arguments[2]);
        List<Value> values = arguments[3] == null ? List.of() : List.of((Value[]) arguments[3]);
        return CompletableFuture.completedFuture(
            object.invokeMethod((ThreadReference) arguments[4], method, values, ObjectReference.INVOKE_SINGLE_THREADED));
    }

    // It knows only calls such as reprise.Time.back().
    static Object evaluate(Object[] arguments) throws Exception {
        String[] parts = ((String) arguments[0]).split("\\.(?=\\w+\\()|\\(\\)");
        var thread = (ThreadReference) arguments[1];
        var type = (ClassType) thread.virtualMachine().classesByName(parts[0]).get(0);
        return CompletableFuture.completedFuture(type.invokeMethod(thread, type.methodsByName(parts[1]).get(0), List.of(), 0));
    }

    public static void main(String[] args) throws Exception {
        String source = Path.of(args[0]).toUri().toString();
        provide(IVirtualMachineManagerProvider.class, Map.of("getVirtualMachineManager", none -> Bootstrap.virtualMachineManager()));
        provide(ISourceLookUpProvider.class, Map.of(
            "getSourceFileURI", arguments -> source,
            "getFullyQualifiedName", arguments -> Collections.nCopies(((int[]) arguments[1]).length, args[1]).toArray(String[]::new)));
        provide(IEvaluationProvider.class, Map.of("invokeMethod", VsCode::invoke, "evaluate", VsCode::evaluate));
        provide(IHotCodeReplaceProvider.class, Map.of("getEventHub", none -> Observable.never()));
        provide(ICompletionsProvider.class, Map.of());
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            System.out.println("port " + server.getLocalPort());
            Socket editor = server.accept();
            new ProtocolServer(editor.getInputStream(), editor.getOutputStream(), providers).run();
        }
        System.exit(0);
    }
}
