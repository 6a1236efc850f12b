package shelflife;

import java.io.IOException;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.util.FileUtils;

/**
 * Runs SQL on Flink's own planner and operators, for the shelflife that started it. Each connection is one request.
 *
 * <pre>
 * plan   statements ─▶ Script ─▶ compiled plans, and the states that their operators open
 * twin   rows ─▶ Dataflow with no TTL ─▶ Trace, on disk
 * run    Trace ─▶ Dataflow with TTLs ─▶ state calls, and results against the twin's
 * </pre>
 *
 * What a request made is kept until its connection closes. docs/architecture.md has the messages.
 */
public final class SqlServer {
    private static final long STACK_BYTES = 16 << 20;
    private final Map<Integer, PlannedJob> jobs = new ConcurrentHashMap<>();
    private final Map<Integer, Trace> traces = new ConcurrentHashMap<>();
    private final AtomicInteger ids = new AtomicInteger();

    private SqlServer() {}

    /** It listens in its folder of temporary files, which is its own, until its standard input ends. */
    public static void main(String[] args) throws Exception {
        Path folder = Path.of(System.getProperty("java.io.tmpdir"));
        Thread watcher = new Thread(() -> endWithParent(folder));
        watcher.start();
        SqlNow.patchFlink();
        SqlServer server = new SqlServer();
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(folder.resolve("socket")));
            System.out.println("listening");
            // A user's function may print, and nobody reads that.
            System.setOut(System.err);
            while (watcher.isAlive()) {
                SocketChannel socket = listener.accept();
                new Thread(null, () -> server.serve(socket), "request", STACK_BYTES).start();
            }
        }
    }

    /** The pipe closes however the parent ends, even by a kill. */
    private static void endWithParent(Path folder) {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
            FileUtils.deleteDirectory(folder.toFile());
        } catch (IOException nobodyToTell) {
            Runtime.getRuntime().halt(1);
        }
        Runtime.getRuntime().halt(0);
    }

    private void serve(SocketChannel socket) {
        int id = ids.incrementAndGet();
        try (Connection connection = new Connection(socket)) {
            try {
                answer(id, connection.readJson(), connection);
            } catch (Exception | LinkageError | AssertionError | VirtualMachineError fault) {
                connection.send(Connection.ERROR, SqlError.of(fault).json());
            }
        } catch (IOException cancelled) {
            // shelflife closes a connection whose answer it no longer wants.
        } finally {
            jobs.remove(id);
            Trace trace = traces.remove(id);
            if (trace != null) {
                trace.close();
            }
        }
    }

    private void answer(int id, JsonNode request, Connection connection) throws Exception {
        switch (request.get("request").asText()) {
            case "plan" -> {
                PlannedJob job = new PlannedJob(new Script(request));
                jobs.put(id, job);
                connection.send(Connection.JSON, job.describe().put("id", id));
            }
            case "compile" -> connection.send(Connection.JSON, new Script(request).describe());
            case "twin" -> {
                Trace trace = new Trace(jobs.get(request.get("plan").asInt()));
                traces.put(id, trace);
                connection.send(Connection.JSON, Json.object().put("id", id));
                Twin.run(connection, trace);
            }
            default -> new TtlRun(traces.get(request.get("twin").asInt()), request, connection).run();
        }
        connection.awaitClose();
    }
}
