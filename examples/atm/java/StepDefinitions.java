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

    @Step("Sign in: Customer: inserts the card")
    void insertsCard() {
        machine.insertCard(PIN);
    }

    @Step("Sign in: System: asks for the PIN")
    boolean asksForPin(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Enter your PIN"));
    }

    @Step("Sign in: Customer: enters the right PIN")
    void entersRightPin() {
        machine.enterPin(PIN);
    }

    @Step("Sign in: Customer: enters a wrong PIN")
    void entersWrongPin() {
        machine.enterPin("0000");
    }

    @Step("Sign in: System: shows the menu")
    boolean showsMenu(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Choose an amount"));
    }

    @Step("Sign in: System: keeps the card")
    boolean keepsCard(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("slot", "retain"));
    }

    @Step("Withdraw: Customer: asks for {amount}")
    void asksFor(Map<String, Object> args) {
        machine.withdraw((long) args.get("amount"));
    }

    @Step("Withdraw: System: asks for a multiple of 100")
    boolean asksForMultiple(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Multiples of 100 only"));
    }

    @Step("Withdraw: System: requests {amount}")
    Object requests(CashMachine.Output said) {
        return said.device().equals("line") ? Map.of("amount", said.content()) : false;
    }

    @Step("Withdraw: Bank: approves")
    void approves() {
        machine.bankAnswers(true);
    }

    @Step("Withdraw: Bank: declines")
    void declines() {
        machine.bankAnswers(false);
    }

    @Step("Withdraw: Bank: does not answer")
    void doesNotAnswer() {
        machine.lineTimesOut();
    }

    @Step("Withdraw: System: pays out {amount}")
    Object paysOut(CashMachine.Output said) {
        return said.device().equals("dispenser") ? Map.of("amount", said.content()) : false;
    }

    @Step("Withdraw: System: refuses the amount")
    boolean refusesAmount(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "Not enough money"));
    }

    @Step("Withdraw: System: reports a time-out")
    boolean reportsTimeOut(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("screen", "The bank does not answer"));
    }

    @Step("session: Customer: presses Done")
    void pressesDone() {
        machine.done();
    }

    @Step("session: System: returns the card")
    boolean returnsCard(CashMachine.Output said) {
        return said.equals(new CashMachine.Output("slot", "eject"));
    }
}
