package shelflife;

import java.io.File;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobInfoImpl;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.accumulators.AccumulatorRegistry;
import org.apache.flink.runtime.checkpoint.PrioritizedOperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.SubTaskInitializationMetricsBuilder;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.io.disk.iomanager.IOManager;
import org.apache.flink.runtime.io.disk.iomanager.IOManagerAsync;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.query.KvStateRegistry;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.TaskStateManager;
import org.apache.flink.runtime.taskmanager.TaskManagerRuntimeInfo;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManagerImpl;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamTaskStateInitializer;
import org.apache.flink.streaming.api.operators.StreamTaskStateInitializerImpl;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeServiceFactory;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.streaming.runtime.tasks.StreamTaskCancellationContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.SimpleUserCodeClassLoader;

/** The task that operators ask for their clocks, memory and state. It is never started. */
final class Host extends StreamTask<RowData, StreamOperator<RowData>> {
    static final ClassLoader LOADER = Host.class.getClassLoader();
    private static final IOManager FILES = new IOManagerAsync();
    /** For the buffers of window aggregates. It is allocated as they need it. */
    private static final long MANAGED_BYTES = 256L << 20;

    private final VirtualTime time;

    Host(VirtualTime time) throws Exception {
        super(environment());
        this.time = time;
    }

    @Override
    protected void init() {}

    @Override
    public ProcessingTimeServiceFactory getProcessingTimeServiceFactory() {
        return mailbox -> time;
    }

    StreamTaskStateInitializer initializer(StateBackend backend) {
        return new StreamTaskStateInitializerImpl(getEnvironment(), backend, new SubTaskInitializationMetricsBuilder(0), () -> time.now,
                InternalTimeServiceManagerImpl::create, StreamTaskCancellationContext.alwaysRunning());
    }

    private static Environment environment() {
        Configuration config = new Configuration();
        StreamConfig task = new StreamConfig(new Configuration());
        task.serializeAllConfigs();
        JobID job = new JobID();
        return answering(Environment.class, Map.of("getTaskConfiguration", task.getConfiguration()), new Object[] {
            config, job, new JobInfoImpl(job, "shelflife"), new TaskInfoImpl("shelflife", 128, 0, 1, 0), new JobVertexID(),
            ExecutionAttemptID.randomId(), new ExecutionConfig().setAutoWatermarkInterval(0), new IndexedInputGate[0],
            new ResultPartitionWriter[0], MemoryManager.create(MANAGED_BYTES, 32 << 10), FILES, SimpleUserCodeClassLoader.create(LOADER),
            UnregisteredMetricGroups.createUnregisteredTaskMetricGroup(), new AccumulatorRegistry(job, ExecutionAttemptID.randomId()),
            new KvStateRegistry().createTaskRegistry(job, new JobVertexID()), new HashMap<>(),
            answering(TaskManagerRuntimeInfo.class, config, new File(System.getProperty("java.io.tmpdir"))),
            answering(TaskStateManager.class, PrioritizedOperatorSubtaskState.emptyNotRestored(),
                    LocalRecoveryConfig.BACKUP_AND_RECOVERY_DISABLED, Optional.empty())});
    }

    /** An instance whose methods return the first value that fits, or null. These interfaces differ between releases. */
    static <T> T answering(Class<T> type, Object... values) {
        return answering(type, Map.of(), values);
    }

    private static <T> T answering(Class<T> type, Map<String, Object> named, Object[] values) {
        return type.cast(Proxy.newProxyInstance(LOADER, new Class<?>[] {type}, (proxy, method, args) -> named.getOrDefault(
                method.getName(), Arrays.stream(values).filter(method.getReturnType()::isInstance).findFirst().orElse(null))));
    }
}
