import java.util.Map;

/** Step definitions for models/atm.usage. */
class StepDefinitions {
    private static final String PIN = "4711";

    private CashMachine machine;

    void reset() {
        machine = new CashMachine();
    }

    /** The machine answers before its methods return, so there is nothing to wait for. */
    Object listen(double seconds) {
        return machine.outputs.poll();
    }

    @Step("Customer: inserts the card")
    void insertsCard() {
        machine.insertCard(PIN);
    }

    @Step("System: asks for the PIN")
    boolean asksForPin(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Enter your PIN"));
    }

    @Step("Customer: enters the right PIN")
    void entersRightPin() {
        machine.enterPin(PIN);
    }

    @Step("Customer: enters a wrong PIN")
    void entersWrongPin() {
        machine.enterPin("0000");
    }

    @Step("System: shows the menu")
    boolean showsMenu(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Choose an amount"));
    }

    @Step("System: keeps the card")
    boolean keepsCard(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("slot", "retain"));
    }

    @Step("Customer: asks for {amount}")
    void asksFor(Map<String, Object> args) {
        machine.withdraw((long) args.get("amount"));
    }

    @Step("System: asks for a multiple of 100")
    boolean asksForMultiple(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Multiples of 100 only"));
    }

    @Step("System: requests {amount}")
    Object requests(CashMachine.Output said) {
        return said.device().equals("line") ? Map.of("amount", said.content()) : false;
    }

    @Step("Bank: approves")
    void approves() {
        machine.bankAnswers(true);
    }

    @Step("Bank: declines")
    void declines() {
        machine.bankAnswers(false);
    }

    @Step("Bank: does not answer")
    void doesNotAnswer() {
        machine.lineTimesOut();
    }

    @Step("System: pays out {amount}")
    Object paysOut(CashMachine.Output said) {
        return said.device().equals("dispenser") ? Map.of("amount", said.content()) : false;
    }

    @Step("System: refuses the amount")
    boolean refusesAmount(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Not enough money"));
    }

    @Step("System: reports a time-out")
    boolean reportsTimeOut(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "The bank does not answer"));
    }

    @Step("Customer: presses Done")
    void pressesDone() {
        machine.done();
    }

    @Step("System: returns the card")
    boolean returnsCard(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("slot", "eject"));
    }
}
