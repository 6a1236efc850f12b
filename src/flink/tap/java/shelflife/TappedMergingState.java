package shelflife;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.internal.InternalMergingState;

/** A state whose namespaces can be merged, as session windows do. */
abstract class TappedMergingState<K, N, I, V, O> extends TappedState<K, N, V, InternalMergingState<K, N, I, V, O>>
        implements InternalMergingState<K, N, I, V, O> {
    TappedMergingState(InternalMergingState<K, N, I, V, O> real, StateDescriptor<?, ?> descriptor, StateLog<K> log) {
        super(real, descriptor, log);
    }

    abstract int mergedSize(N target) throws Exception;

    @Override
    public final void mergeNamespaces(N target, Collection<N> sources) throws Exception {
        real.mergeNamespaces(target, sources);
        if (recorder.isSampled() && sources != null && !sources.isEmpty()) {
            recorder.guard(() -> logMerge(target, sources, mergedSize(target)));
        }
    }

    private void logMerge(N target, Collection<N> sources, int size) throws IOException {
        List<Hashed> merged = new ArrayList<>();
        for (N source : sources) {
            Hashed entry = source == null ? null : entry(source);
            if (entry != null) {
                merged.add(entry);
            }
        }
        recorder.call(index, entry(target), Call.MERGE, out -> {
            out.number(merged.size());
            merged.forEach(out::entry);
            out.number(size);
        });
    }
}
