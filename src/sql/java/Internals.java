package shelflife;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.LongSupplier;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.flink.streaming.api.operators.AbstractUdfStreamOperator;
import org.apache.flink.table.runtime.generated.CompileUtils;

/** What is read or changed in the private fields of Flink's SQL operators. */
final class Internals {
    private Internals() {}

    /** An operator's function, or the operator itself if it has none. */
    private static Object logicOf(Object operator) {
        return operator instanceof AbstractUdfStreamOperator<?, ?> wrapper ? wrapper.getUserFunction() : operator;
    }

    /** The TTL of an operator that clears idle keys by timers of its own, and otherwise 0. */
    static long retentionByTimers(Object operator) throws IllegalAccessException {
        Field field = Fields.find(logicOf(operator), "minRetentionTime");
        return field == null ? 0 : field.getLong(logicOf(operator));
    }

    /** Top-N keeps a Guava cache in front of its state, which expires by the wall clock. This gives it another. */
    static void retimeCaches(Object operator, LongSupplier clock) throws ReflectiveOperationException {
        retime(logicOf(operator), clock, Collections.newSetFromMap(new IdentityHashMap<>()));
    }

    private static void retime(Object owner, LongSupplier clock, Set<Object> seen) throws ReflectiveOperationException {
        String name = owner == null ? "" : owner.getClass().getName();
        if (name.endsWith("LocalCache$LocalManualCache")) {
            Object cache = Fields.read(owner, "localCache");
            Field field = Fields.find(cache, "ticker");
            // The ticker is compiled here because Guava's shaded package changes between releases.
            Object ticker = CompileUtils.compile(Host.LOADER, "Virtual", "public class Virtual extends " + field.getType().getName()
                    + " { public java.util.function.LongSupplier clock; public long read() { return clock.getAsLong() * 1000000L; } }")
                    .getConstructor().newInstance();
            FieldUtils.writeField(ticker, "clock", clock);
            field.set(cache, ticker);
        } else if (name.contains(".operators.rank.") && seen.add(owner)) {
            for (Field field : FieldUtils.getAllFields(owner.getClass())) {
                retime(FieldUtils.readField(field, owner, true), clock, seen);
            }
        }
    }
}
