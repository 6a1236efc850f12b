package shelflife;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Random;
import java.util.UUID;

/**
 * Takes the place of the wall clock and of chance in Flink's SQL functions, so that a run repeats. Its name is as long as
 * {@code java/lang/System}, which lets it replace that in a class file.
 */
public final class SqlNow {
    private static final String AGGREGATES = "org.apache.flink.table.runtime.functions.aggregate.";
    /** Each class that reads the wall clock, and another of its package. */
    private static final Map<String, String> PATCHED = Map.of(
            AGGREGATES + "FirstValueWithRetractAggFunction", AGGREGATES + "BuiltInAggregateFunction",
            AGGREGATES + "LastValueWithRetractAggFunction", AGGREGATES + "BuiltInAggregateFunction",
            AGGREGATES + "FirstValueAggFunction", AGGREGATES + "BuiltInAggregateFunction",
            "org.apache.flink.table.utils.DateTimeUtils", "org.apache.flink.table.utils.EncodingUtils");

    private SqlNow() {}

    public static long currentTimeMillis() {
        RunContext run = RunContext.current();
        return run == null ? System.currentTimeMillis() : run.time.now;
    }

    public static Random random() {
        return RunContext.current().random;
    }

    public static UUID uuid() {
        return new UUID(random().nextLong() & ~0xf000L | 0x4000, random().nextLong() >>> 2 | Long.MIN_VALUE);
    }

    /** Call it before any of those classes is loaded. */
    static void patchFlink() throws IOException, ReflectiveOperationException {
        for (Map.Entry<String, String> patched : PATCHED.entrySet()) {
            try (InputStream file = ClassLoader.getSystemResourceAsStream(patched.getKey().replace('.', '/') + ".class")) {
                String bytes = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
                MethodHandles.privateLookupIn(Class.forName(patched.getValue()), MethodHandles.lookup())
                        .defineClass(bytes.replace("java/lang/System", "shelflife/SqlNow").getBytes(StandardCharsets.ISO_8859_1));
            }
        }
    }

    /** A copy of an operator's factory, whose generated code calls this class. */
    static Object patchGeneratedCode(Object factory) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object object) {
                return !(object instanceof String code) || !code.contains("public ") ? object : code
                        .replaceAll("(java\\.lang\\.)?System\\.currentTimeMillis\\(\\)", "shelflife.SqlNow.currentTimeMillis()")
                        .replace("new java.util.Random()", "shelflife.SqlNow.random()")
                        .replace("org.apache.flink.table.runtime.functions.SqlFunctionUtils.uuid()", "shelflife.SqlNow.uuid().toString()");
            }
        }) {
            out.writeObject(factory);
        }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }
}
