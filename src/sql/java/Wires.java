package shelflife;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/** All the edges out of one node. */
final class Wires {
    /** What an operator threw, and which one it was. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1L;
        final transient Node node;

        Failure(Node node, Throwable cause) {
            super(cause);
            this.node = node;
        }
    }

    final List<Wire> list = new ArrayList<>();
    private final Node from;

    Wires(Node from) {
        this.from = from;
    }

    void collect(StreamRecord<RowData> record) {
        from.emitted++;
        for (Wire wire : list) {
            try {
                wire.send(record, from.call);
            } catch (Exception fault) {
                throw failure(wire, fault);
            }
        }
    }

    void emitWatermark(Watermark watermark) {
        for (Wire wire : list) {
            try {
                wire.send(watermark);
            } catch (Exception fault) {
                throw failure(wire, fault);
            }
        }
    }

    private static Failure failure(Wire wire, Exception fault) {
        return fault instanceof Failure downstream ? downstream : new Failure(wire.to, fault);
    }

    /** It is a proxy because the interface differs between releases. */
    @SuppressWarnings("unchecked")
    Output<StreamRecord<RowData>> asOutput() {
        return (Output<StreamRecord<RowData>>) Proxy.newProxyInstance(Host.LOADER, new Class<?>[] {Output.class}, (proxy, method, args) -> {
            if (args != null && args[0] instanceof StreamRecord<?> record) {
                collect((StreamRecord<RowData>) record);
            } else if (args != null && args[0] instanceof Watermark watermark) {
                emitWatermark(watermark);
            }
            return null;
        });
    }
}
