package shelflife;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/** Where a table's rows enter a graph. It makes the watermarks too, if the plan leaves those to the source. */
final class SourceNode implements WatermarkOutput {
    final int table;
    private final Projection projection;
    private final WatermarkStrategy<RowData> strategy;
    private WatermarkGenerator<RowData> watermarks;
    private Wires output;

    SourceNode(int table, Projection projection, WatermarkStrategy<RowData> strategy) {
        this.table = table;
        this.projection = projection;
        this.strategy = strategy;
    }

    void open(Wires to, VirtualTime time) {
        output = to;
        if (strategy != null) {
            watermarks = strategy.createWatermarkGenerator(
                    Host.answering(WatermarkGeneratorSupplier.Context.class, new UnregisteredMetricsGroup(), time));
        }
    }

    void feed(RowData whole) {
        RowData row = projection.of(whole);
        output.collect(new StreamRecord<>(row));
        if (watermarks != null) {
            watermarks.onEvent(row, Long.MIN_VALUE, this);
            watermarks.onPeriodicEmit(this);
        }
    }

    @Override
    public void emitWatermark(Watermark watermark) {
        output.emitWatermark(new org.apache.flink.streaming.api.watermark.Watermark(watermark.getTimestamp()));
    }

    @Override
    public void markIdle() {}

    @Override
    public void markActive() {}
}
