package shelflife;

/** Takes what a {@link Recorder} makes. */
interface RecordOutput {
    /** {@code record} is null if it was too large to log. It is reused afterwards. */
    void add(long time, Bytes record, long calls);

    /** False if there is no room for it. */
    boolean add(Block block);
}
