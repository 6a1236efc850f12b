package shelflife;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** What went wrong, in one sentence, and where: at a line of the SQL, or at a row of a table. */
final class SqlError extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final Pattern POSITION = Pattern.compile(
            "(?:From |At |,? at )line (\\d+), column \\d+(?: to line \\d+, column \\d+)?:? ?");
    private static final int MOST_CHARACTERS = 600;

    /** 0 if it is not known. With a table, it is that row's place in the table's source. */
    private final long line;
    private final int table;

    private SqlError(String message, long line, int table) {
        super(message);
        this.line = line;
        this.table = table;
    }

    static SqlError of(Throwable fault) {
        return fault instanceof SqlError known ? known : new SqlError(messageOf(fault), 0, -1);
    }

    /** Flink counts lines from the start of the statement. */
    static SqlError inStatement(int firstLine, Throwable fault) {
        Matcher position = POSITION.matcher(String.valueOf(fault.getMessage()));
        int offset = position.find() ? Integer.parseInt(position.group(1)) - 1 : 0;
        return new SqlError(messageOf(fault), firstLine + offset, -1);
    }

    static SqlError atRow(int table, long line, String message) {
        return new SqlError(message, line, table);
    }

    /** The innermost cause says most. The planner puts the whole plan before its reason, and a parser lists its choices after. */
    static String messageOf(Throwable fault) {
        List<Throwable> causes = ExceptionUtils.getThrowableList(fault);
        Throwable root = causes.get(causes.size() - 1);
        if (root instanceof OutOfMemoryError) {
            return "Flink's state and its twin's have outgrown --memory; allow more, or run fewer rows";
        } else if (root instanceof ClassNotFoundException || root instanceof NoClassDefFoundError) {
            return "the class " + root.getMessage().replace('/', '.') + " was not found; name its jar with --jar";
        } else if (root instanceof StackOverflowError) {
            return "this is nested too deeply for Flink's planner";
        }
        String message = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
        message = message.replaceAll("(?s)^Cannot generate a valid execution plan.*?\\n\\n.*?\\n\\n", "")
                .replaceAll("(?s)\\s*(Was expecting|Supported form|Please check the documentation).*", "");
        message = POSITION.matcher(message).replaceAll("").replaceAll("\\s+", " ").strip();
        return message.length() > MOST_CHARACTERS ? message.substring(0, MOST_CHARACTERS) + "…" : message;
    }

    ObjectNode json() {
        ObjectNode json = Json.object().put("message", getMessage()).put("line", line);
        return table < 0 ? json : json.put("table", table);
    }
}
