package shelflife;

import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.operators.Input;
import org.apache.flink.streaming.api.operators.MultipleInputStreamOperator;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.operators.async.AsyncWaitOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/** An edge of the graph. It hands a row or a watermark to the next operator at once, so rows go depth first. */
final class Wire {
    /** A serialized row starts with its length and its kind. */
    private static final int ROW_START = 5;

    final Node to;
    private final int inputNumber;
    private final boolean isForward;
    private final TypeSerializer<RowData> serializer;
    private final DataOutputSerializer out = new DataOutputSerializer(256);
    private final DataInputDeserializer in = new DataInputDeserializer();
    /** The edges into the same input, which are several after UNION ALL. */
    private final List<Wire> peers;
    private final Input<RowData> input;
    private final TwoInputStreamOperator<RowData, RowData, ?> twoInputs;
    private long watermark = Long.MIN_VALUE;

    @SuppressWarnings("unchecked")
    Wire(StreamEdge edge, Node to, TypeSerializer<?> serializer, List<Wire> peers) {
        this.to = to;
        this.serializer = (TypeSerializer<RowData>) serializer.duplicate();
        this.peers = peers;
        inputNumber = edge.getTypeNumber();
        isForward = edge.getPartitioner() instanceof ForwardPartitioner;
        twoInputs = to.operator instanceof TwoInputStreamOperator<?, ?, ?> two ? (TwoInputStreamOperator<RowData, RowData, ?>) two : null;
        input = twoInputs != null ? null : (Input<RowData>)
                (to.operator instanceof MultipleInputStreamOperator<?> many ? many.getInputs().get(inputNumber - 1) : to.operator);
    }

    /** {@code cause} is the call that made the row. */
    void send(StreamRecord<RowData> original, int cause) throws Exception {
        RowData row = original.getValue();
        if (to.sink != null) {
            to.sink.write(row, cause);
            return;
        }
        // Operators reuse and change rows, and heap state compares them by class, so they are copied just as on a cluster.
        if (!isForward || to.index >= 0) {
            out.clear();
            serializer.serialize(row, out);
            in.setBuffer(out.getSharedBuffer(), 0, out.length());
        }
        StreamRecord<RowData> record = original.copy(isForward ? serializer.copy(row) : serializer.deserialize(in));
        if (to.index >= 0) {
            long hash = Calls.hash(out.getSharedBuffer(), ROW_START, out.length()) + inputNumber;
            to.cause = cause;
            to.input = Calls.signed(hash, SinkTable.adds(row.getRowKind()));
        } else {
            to.call = cause;
        }
        deliver(record);
        to.call = -1;
    }

    private void deliver(StreamRecord<RowData> record) throws Exception {
        if (twoInputs == null) {
            input.setKeyContextElement(record);
            input.processElement(record);
            if (input instanceof AsyncWaitOperator<?, ?> asynchronous) {
                // This waits for the answer, so that it takes no time on the virtual clock.
                asynchronous.endInput();
            }
        } else if (inputNumber == 1) {
            twoInputs.setKeyContextElement1(record);
            twoInputs.processElement1(record);
        } else {
            twoInputs.setKeyContextElement2(record);
            twoInputs.processElement2(record);
        }
    }

    void send(Watermark own) throws Exception {
        long before = lowest();
        watermark = Math.max(watermark, own.getTimestamp());
        if (to.sink != null || lowest() == before) {
            return;
        }
        Watermark combined = new Watermark(lowest());
        if (twoInputs == null) {
            input.processWatermark(combined);
        } else if (inputNumber == 1) {
            twoInputs.processWatermark1(combined);
        } else {
            twoInputs.processWatermark2(combined);
        }
    }

    private long lowest() {
        long lowest = Long.MAX_VALUE;
        for (Wire peer : peers) {
            lowest = Math.min(lowest, peer.watermark);
        }
        return lowest;
    }
}
