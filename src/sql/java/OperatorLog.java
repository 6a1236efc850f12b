package shelflife;

import java.util.List;
import java.util.Set;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.table.data.binary.BinaryRowData;

/** Sends one operator's state calls to shelflife, and tells {@link Blame} of each expiry that they meet. */
final class OperatorLog implements RecordOutput {
    final SqlLog log;
    private final Node node;
    private final RunOutput output;
    private final Expiries expiries;
    private final boolean hasTtl;
    private Blame blame;
    private long sentEmitted;
    /** Of the record that is open. */
    private long key;
    private boolean isByClock;

    /** It adds to {@code unlisted} the states whose calls it cannot send. */
    OperatorLog(Node node, AbstractKeyedStateBackend<Object> backend, TtlRun run, Set<String> unlisted) {
        this.node = node;
        output = run.output;
        List<PlannedJob.State> states = node.index < 0 ? List.of() : run.job.states.get(node.index);
        List<String> names = states.stream().map(PlannedJob.State::name).toList();
        expiries = new Expiries(node.index, states, run.ttls);
        hasTtl = expiries.hasTtl();
        VirtualTime time = RunContext.current().time;
        log = new SqlLog(backend, () -> time.now, this, (descriptor, namespaced) -> {
            if (!names.contains(descriptor.getName())) {
                unlisted.add(node.name + "/" + descriptor.getName());
                throw new SqlLog.Unlisted();
            }
            return names.indexOf(descriptor.getName());
        });
        backend.registerKeySelectionListener(next -> {
            log.recorder().finishRecord();
            key = hasTtl && next instanceof BinaryRowData row ? Calls.hash(row) : 0;
            isByClock = time.isFiring;
        });
    }

    void reportTo(Blame wanted) {
        blame = wanted;
    }

    @Override
    public void add(long time, Bytes record, long calls) {
        if (record == null) {
            throw new IllegalStateException("one row has made more state calls in " + node.name + " than can be logged");
        }
        output.begin(time, node.index).number((node.emitted - sentEmitted) * 2 + 1).append(record);
        sentEmitted = node.emitted;
        Expiries.Expiry expiry = hasTtl ? expiries.read(time, record, isByClock) : null;
        if (expiry != null) {
            blame.mark(node.index, key, expiry);
        }
    }

    @Override
    public boolean add(Block block) {
        return true;
    }

    /** Ends the open record. What the operator has emitted with no state call gets a record without calls. */
    void endStep(long time) {
        log.recorder().finishRecord();
        if (node.emitted > sentEmitted && node.index >= 0) {
            output.begin(time, node.index).number((node.emitted - sentEmitted) * 2);
            sentEmitted = node.emitted;
        }
    }
}
