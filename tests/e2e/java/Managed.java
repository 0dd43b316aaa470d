// Prints what it learns of the JVM through reflection and JMX.
import com.sun.management.*;
import java.lang.management.*;
import java.lang.management.GarbageCollectorMXBean;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class Managed {
    Managed() {}
    Managed(int zulu) {}
    void zuluOfManaged() {}
    void mikeOfManaged() {}
    void alfaOfManaged() {}

    static Object sink;

    static Notification awaitAfterCollection(Object bean, String type) throws Exception {
        var heard = new LinkedBlockingQueue<Notification>();
        ((NotificationEmitter) bean).addNotificationListener(
            (notification, context) -> heard.add(notification), each -> each.getType().equals(type), null);
        System.gc();
        return heard.take();
    }

    public static void main(String[] args) throws Exception {
        for (var method : Managed.class.getDeclaredMethods()) System.out.print(method.getName() + " ");
        System.out.println(Arrays.toString(Managed.class.getDeclaredConstructors()));
        System.out.println("arguments " + ManagementFactory.getRuntimeMXBean().getInputArguments());

        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        var names = new TreeSet<String>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) names.add(thread.getName());
        for (ThreadInfo info : threads.dumpAllThreads(true, true)) names.add(info.getThreadName());
        long[] ids = threads.getAllThreadIds();
        for (ThreadInfo info : threads.getThreadInfo(ids)) names.add(info.getThreadName());
        System.out.println("threads " + names + " " + Thread.activeCount() + " " + threads.getThreadCount());
        threads.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(5);
        System.out.println(threads.getThreadInfo(Thread.currentThread().getId()).getWaitedTime());
        System.out.println(Arrays.toString(threads.getThreadCpuTime(ids)));
        System.out.println(Arrays.toString(threads.getThreadAllocatedBytes(ids)));

        var diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println(diagnostic.getVMOption("TieredStopAtLevel"));
        System.out.println(diagnostic.getDiagnosticOptions().toString().hashCode());
        try {
            diagnostic.dumpHeap("/nowhere/heap.hprof", false);
        } catch (java.io.IOException failure) {
            System.out.println(failure);
        }

        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (!bean.getName().equals("MarkSweepCompact")) continue;
            Notification heard = awaitAfterCollection(bean, "com.sun.management.gc.notification");
            var news = GarbageCollectionNotificationInfo.from((CompositeData) heard.getUserData());
            System.out.println("heard " + news.getGcCause() + " " + news.getGcInfo().getMemoryUsageAfterGc());
        }
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (!pool.getName().equals("Tenured Gen")) continue;
            pool.setCollectionUsageThreshold(1);
            String type = MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED;
            Notification heard = awaitAfterCollection(ManagementFactory.getMemoryMXBean(), type);
            System.out.println("over " + MemoryNotificationInfo.from((CompositeData) heard.getUserData()).getCount());
        }

        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        System.out.println(server.invoke(commands, "vmFlags", new Object[] {null}, new String[] {String[].class.getName()}));
        for (ObjectName name : new TreeSet<>(server.queryNames(new ObjectName("java.*:*"), null)))
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes())
                try {
                    sink = Arrays.deepToString(new Object[] {server.getAttribute(name, attribute.getName())});
                    System.out.println(attribute.getName() + " " + sink.hashCode());
                } catch (RuntimeMBeanException unsupported) {
                    System.out.println(attribute.getName() + " is not supported");
                }
    }
}
