package shelflife;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.util.clock.Clock;
import org.apache.flink.util.concurrent.NeverCompleteFuture;

/** Processing time. As on a cluster, a timer for T fires at T + 1. */
final class VirtualTime extends Clock implements ProcessingTimeService {
    /** {@code period} is 0 for one that fires once. */
    private record Timer(long at, long order, long period, ProcessingTimeCallback callback, ScheduledFuture<?> handle) {}

    private final Queue<Timer> timers = new PriorityQueue<>(Comparator.comparingLong(Timer::at).thenComparingLong(Timer::order));
    private long registered;
    long now;
    /** Whether a timer's callback is running. */
    boolean isFiring;

    void advance(long to) throws Exception {
        isFiring = true;
        while (!timers.isEmpty() && timers.peek().at < to) {
            Timer timer = timers.poll();
            if (!timer.handle.isCancelled()) {
                now = Math.max(now, timer.at + 1);
                timer.callback.onProcessingTime(timer.at);
                if (timer.period > 0) {
                    timers.add(new Timer(timer.at + timer.period, registered++, timer.period, timer.callback, timer.handle));
                }
            }
        }
        isFiring = false;
        now = Math.max(now, to);
    }

    private ScheduledFuture<?> add(long at, long period, ProcessingTimeCallback callback) {
        Timer timer = new Timer(at, registered++, period, callback, new NeverCompleteFuture(0));
        timers.add(timer);
        return timer.handle;
    }

    @Override
    public ScheduledFuture<?> registerTimer(long at, ProcessingTimeCallback callback) {
        return add(at, 0, callback);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(ProcessingTimeCallback callback, long delay, long period) {
        return add(now + delay, period, callback);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(ProcessingTimeCallback callback, long delay, long period) {
        return add(now + delay, period, callback);
    }

    @Override
    public CompletableFuture<Void> quiesce() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Clock getClock() {
        return this;
    }

    @Override
    public long absoluteTimeMillis() {
        return now;
    }

    @Override
    public long relativeTimeMillis() {
        return now;
    }

    @Override
    public long relativeTimeNanos() {
        return now * 1_000_000;
    }
}
