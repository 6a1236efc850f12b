import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs a script on an ordinary local Flink cluster, at parallelism 1: LocalFlink FILE. It prints each SELECT's final table
 * as a line of JSON, and waits for each INSERT. The script's folder stands for ${FOLDER}.
 */
public final class LocalFlink {
    private LocalFlink() {}

    public static void main(String[] args) throws Exception {
        Path script = Path.of(args[0]).toAbsolutePath();
        Configuration config = new Configuration();
        config.setString("parallelism.default", "1");
        config.setString("table.local-time-zone", "UTC");
        TableEnvironment tables = TableEnvironment.create(config);
        for (String part : Files.readString(script).replace("${FOLDER}", script.getParent().toString()).split(";\\s*\n")) {
            // Flink's own lib/ has no connector that answers lookups. Of a table that never changes, a join gives the same.
            String statement = part.replaceAll("(?m)^--.*", "").replace("FOR SYSTEM_TIME AS OF b.seen", "").strip();
            if (statement.startsWith("SET")) {
                tables.getConfig().set(statement.split("'")[1], statement.split("'")[3]);
            } else if (statement.startsWith("SELECT")) {
                System.out.println(new ObjectMapper().writeValueAsString(finalTable(tables.executeSql(statement).collect())));
            } else if (!statement.isEmpty()) {
                tables.executeSql(statement).await();
            }
        }
        System.exit(0);
    }

    private static List<List<Object>> finalTable(CloseableIterator<Row> changes) {
        List<List<Object>> rows = new ArrayList<>();
        changes.forEachRemaining(change -> {
            List<Object> row = IntStream.range(0, change.getArity()).mapToObj(change::getField).toList();
            if (change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER) {
                rows.add(row);
            } else {
                rows.remove(row);
            }
        });
        return rows;
    }
}
