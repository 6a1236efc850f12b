package shelflife;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/** What the code that Flink generates can reach of the run that it is in. Each run has a thread of its own. */
final class RunContext {
    private static final ThreadLocal<RunContext> CURRENT = new InheritableThreadLocal<>();

    final VirtualTime time = new VirtualTime();
    /** Seeded again for each event, so that the job and its twin draw alike even after they have differed. */
    final Random random = new Random(0);
    /** By table. */
    final Map<Integer, LookupRows> lookups = new HashMap<>();

    static RunContext begin() {
        CURRENT.set(new RunContext());
        return CURRENT.get();
    }

    /** Null while the planner works. */
    static RunContext current() {
        return CURRENT.get();
    }
}
