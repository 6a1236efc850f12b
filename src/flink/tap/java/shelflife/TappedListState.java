package shelflife;

import java.io.IOException;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.internal.InternalListState;

final class TappedListState<K, N, T> extends TappedMergingState<K, N, T, List<T>, Iterable<T>>
        implements InternalListState<K, N, T> {
    private final InternalListState<K, N, T> list;
    private final Measure<T> elements;

    TappedListState(InternalListState<K, N, T> real, ListStateDescriptor<T> descriptor, StateLog<K> log) {
        super(real, descriptor, log);
        list = real;
        elements = new Measure<>(descriptor.getElementSerializer());
    }

    @Override
    public Iterable<T> get() throws Exception {
        Iterable<T> found = list.get();
        if (!recorder.isSampled()) {
            return found;
        }
        // Callers cast a list that is a collection, so it is handed back as it is.
        if (found == null || found instanceof Collection) {
            logWhole((Collection<T>) found);
            return found;
        }
        Iteration iteration = iterate(Call.LIST_GET);
        return iteration == null ? found : () -> new Counting<>(found.iterator(), iteration);
    }

    @Override
    public List<T> getInternal() throws Exception {
        List<T> found = list.getInternal();
        if (recorder.isSampled()) {
            logWhole(found);
        }
        return found;
    }

    private void logWhole(Collection<T> found) {
        recorder.guard(() -> {
            long size = found == null ? 0 : found.size();
            log(Call.LIST_GET, out -> out.number(size * 2 + 1));
        });
    }

    @Override
    public void add(T value) throws Exception {
        list.add(value);
        if (recorder.isSampled()) {
            recorder.guard(() -> logElements(Call.LIST_ADD, List.of(value)));
        }
    }

    @Override
    public void addAll(List<T> values) throws Exception {
        list.addAll(values);
        if (recorder.isSampled()) {
            recorder.guard(() -> logElements(Call.LIST_ADD, values));
        }
    }

    @Override
    public void update(List<T> values) throws Exception {
        list.update(values);
        if (recorder.isSampled()) {
            recorder.guard(() -> logElements(Call.LIST_UPDATE, values));
        }
    }

    @Override
    public void updateInternal(List<T> values) throws Exception {
        list.updateInternal(values);
        if (recorder.isSampled()) {
            recorder.guard(() -> logElements(Call.LIST_UPDATE, values == null ? List.of() : values));
        }
    }

    private void logElements(Call call, List<T> values) throws IOException {
        Bytes sizes = new Bytes().number(values.size());
        for (T value : values) {
            sizes.number(elements.size(value));
        }
        log(call, out -> out.append(sizes));
    }

    @Override
    int mergedSize(N target) {
        return 0;
    }

    /** An element counts as taken once the caller knows that it is there. */
    private static final class Counting<T> implements Iterator<T> {
        private final Iterator<T> real;
        private final Iteration iteration;
        private long taken;

        Counting(Iterator<T> real, Iteration iteration) {
            this.real = real;
            this.iteration = iteration;
        }

        @Override
        public boolean hasNext() {
            boolean more = real.hasNext();
            if (more) {
                iteration.reached(taken + 1);
            } else {
                iteration.complete();
            }
            return more;
        }

        @Override
        public T next() {
            T element = real.next();
            iteration.reached(++taken);
            return element;
        }

        @Override
        public void remove() {
            real.remove();
        }
    }
}
