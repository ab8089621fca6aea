import java.util.Map;

/**
 * How the model's steps reach the real system. This file is yours; usecast never overwrites it.
 *
 * <p>An actor's step does something to the system. A System step is given what {@code listen} heard, and reports
 * whether it is that step, and with which values. The runtime judges: it compares the values and watches the timers.
 * Each test gets an instance of its own.
 */
class StepDefinitions {
    /** Puts the system in its initial state. */
    void reset() {
        throw new UnsupportedOperationException("not implemented");
    }

    /** Returns the next thing that the system says, in any form, or null if it says nothing within the time. */
    Object listen(double seconds) {
        throw new UnsupportedOperationException("not implemented");
    }

    /** For a step with {@code eventually}: repeats the last query, so that {@code listen} has a fresh answer. */
    void askAgain() {}
}
