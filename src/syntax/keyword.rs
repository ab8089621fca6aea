//! The words that start a line, and all that the tools know of each: one row of one table.
//!
//! Keywords are contextual. A word is one only at the start of a line, so a new keyword leaves old names valid.
//! A keyword's reader is named in `dispatch.rs`.

use super::{GIVEN, SYSTEM};

/// Where a keyword's line may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Outside any block. `rank` is its place in the usual order of a file.
    Declaration {
        rank: u8,
        group: Group,
    },
    /// At the head of a flow. The page always shows a line for it.
    Heading,
    /// At the head of a flow, any number of times.
    Field,
    Statement,
    /// A statement of one word that goes elsewhere. Some are valid only inside a block of one kind.
    Exit {
        inside: Option<Keyword>,
    },
    /// After a step, of which it says more.
    Detail,
    /// It starts a further part of a block of this kind.
    Part(Keyword),
    /// After the main scenario of a flow.
    Extension,
    /// It closes a block.
    End,
}

/// Declarations that belong together. The editor has a page for each group, and one for each flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Flows,
    Actors,
    Requirements,
    Data,
    Pools,
    Profiles,
    ProductLine,
    Workloads,
    Model,
}

/// How a line is cut into the parts that a person fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slots {
    None,
    Name,
    /// Anything that is spaced like an expression.
    Values,
    /// A value in quotes, which is kept as it is typed.
    Quoted,
    /// Names with commas between.
    List,
    Condition,
    /// `: text`
    ColonText,
    /// `: condition`
    ColonCondition,
    /// `: name`
    ColonName,
    /// `name = value`
    Assignment,
    /// `name: type = initial`
    Variable,
    /// `name: values`
    NamedValues,
    /// `weight when guard: title`
    Branch,
    /// A name, and then as a branch.
    NamedBranch,
    /// The keyword is a part itself, so that one jump can be turned into another.
    Jump,
    /// Likewise, and then `use case: inputs`.
    Inclusion,
    /// `collection as target`
    Creation,
    Actor,
    Default,
    Else,
    Extension,
    /// `: every weight when guard`
    Interrupt,
    Profile,
    Requirement,
    UseCase,
    Variation,
}

/// Whether a keyword's line holds a colon. Inside a flow, a line with a colon that has no place for one is a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colon {
    Never,
    Allowed,
    /// It comes straight after the keyword.
    Follows,
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct KeywordInfo {
    /// In lower case. Only `use case` has two words.
    pub spelling: &'static str,
    pub place: Place,
    pub slots: Slots,
    /// One sentence, for the manual.
    #[cfg_attr(not(feature = "internals"), allow(dead_code))]
    pub meaning: &'static str,
    /// `[text]` is a hole for free text, `[+name]` one for a new name, and `<kind>` one that offers what is valid there.
    pub template: &'static str,
    /// What menus call it. Without a label, no menu offers it.
    pub label: Option<&'static str>,
    /// The words that the page shows before the line's parts.
    pub lead: Option<&'static str>,
    pub colon: Colon,
    /// Whether an `end` closes it.
    pub opens_block: bool,
    /// Whether a new one gets a number among numbered statements.
    pub numbered: bool,
    /// Whether it may stand between a step and that step's details.
    pub trails_step: bool,
    /// Whether an actor of this name would turn the keyword's line into a step.
    pub unfit_for_actor: bool,
}

const fn row(spelling: &'static str, place: Place, slots: Slots) -> KeywordInfo {
    KeywordInfo {
        spelling,
        place,
        slots,
        meaning: "",
        template: spelling,
        label: None,
        lead: Some(spelling),
        colon: Colon::Never,
        opens_block: false,
        numbered: false,
        trails_step: false,
        unfit_for_actor: false,
    }
}

const fn declaration(rank: u8, group: Group) -> Place {
    Place::Declaration { rank, group }
}

impl KeywordInfo {
    const fn means(self, meaning: &'static str) -> Self {
        Self { meaning, ..self }
    }

    const fn template(self, template: &'static str) -> Self {
        Self { template, ..self }
    }

    const fn label(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    const fn lead(self, lead: &'static str) -> Self {
        Self { lead: Some(lead), ..self }
    }

    const fn no_lead(self) -> Self {
        Self { lead: None, ..self }
    }

    const fn colon_allowed(self) -> Self {
        Self { colon: Colon::Allowed, ..self }
    }

    const fn colon_follows(self) -> Self {
        Self { colon: Colon::Follows, unfit_for_actor: true, ..self }
    }

    /// An actor may have this name, and the line is then that actor's step.
    const fn yields_to_actor(self) -> Self {
        Self { unfit_for_actor: false, ..self }
    }

    const fn opens_block(self) -> Self {
        Self { opens_block: true, ..self }
    }

    const fn numbered(self) -> Self {
        Self { numbered: true, ..self }
    }

    const fn trails_step(self) -> Self {
        Self { trails_step: true, ..self }
    }

    const fn unfit_for_actor(self) -> Self {
        Self { unfit_for_actor: true, ..self }
    }
}

/// Declares the enum and its table together, so that no keyword lacks a row.
macro_rules! keywords {
    ($($keyword:ident => $info:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword {
            $($keyword,)*
        }

        impl Keyword {
            /// In the order of the menus.
            pub const ALL: &[Keyword] = &[$(Keyword::$keyword,)*];

            pub const fn info(self) -> &'static KeywordInfo {
                match self {
                    $(Keyword::$keyword => &const { $info },)*
                }
            }
        }
    };
}

keywords! {
    Extension => row("extension", Place::Extension, Slots::Extension).colon_allowed().no_lead()
        .means("Says how a use case can go differently at some of its numbered statements.")
        .label("Extension")
        .template("extension <extension> [5%]: [something else happens]\n  <actor>: [does something else]\n  [abandon]");
    Do => row("do", Place::Statement, Slots::Inclusion).colon_allowed().numbered().no_lead()
        .means("Runs a use case, and abandons this one if that one is abandoned; `do NAME: a = 1` gives its inputs.")
        .label("Included use case")
        .template("do <use case>");
    Try => row("try", Place::Statement, Slots::Inclusion).colon_allowed().numbered().no_lead()
        .means("Runs a use case, and carries on whether or not it meets its goal.")
        .template("try <use case>");
    Either => row("either", Place::Statement, Slots::Branch).opens_block().numbered().colon_allowed().unfit_for_actor()
        .means("Takes one of its enabled branches, by their weights.")
        .label("Choice between branches")
        .template("either [50%]\n  <actor>: [does one thing]\nor\n  <actor>: [does another]\nend");
    Or => row("or", Place::Part(Keyword::Either), Slots::Branch).colon_allowed().unfit_for_actor()
        .means("Starts a further branch of an `either`.")
        .label("Another branch")
        .template("or\n  <actor>: [does something else]");
    Maybe => row("maybe", Place::Statement, Slots::Branch).opens_block().numbered().colon_allowed().unfit_for_actor()
        .means("Runs its block by chance, and otherwise skips it.")
        .label("Optional part")
        .template("maybe [50%]\n  <actor>: [does something]\nend");
    Repeat => row("repeat", Place::Statement, Slots::None).opens_block().numbered()
        .means("Runs its block again and again, until a statement leaves it.")
        .label("Loop")
        .template("repeat\n  <actor>: [does something]\n  maybe [50%]\n    break\n  end\nend");
    If => row("if", Place::Statement, Slots::Condition).opens_block().numbered()
        .means("Runs its block if a condition on the data holds.")
        .label("Decision by the data")
        .template("if [true]\n  System: [responds]\nend");
    Else => row("else", Place::Part(Keyword::If), Slots::Else)
        .means("Starts the part of an `if` that runs when no earlier condition holds; `else if` adds a condition.")
        .label("Otherwise")
        .template("else\n  System: [responds]");
    Vary => row("vary", Place::Statement, Slots::Name).opens_block().numbered().lead("vary by")
        .means("Runs a part that belongs to one of the product's variants.")
        .label("Part that varies by product")
        .template("vary <variation>\nvariant <variant>\n  <actor>: [does something]\nend");
    Variant => row("variant", Place::Part(Keyword::Vary), Slots::NamedBranch).colon_allowed()
        .means("Starts the part of a `vary` that belongs to one variant.")
        .label("Another variant")
        .template("variant <variant>\n  <actor>: [does something]");
    Parallel => row("parallel", Place::Statement, Slots::None).opens_block().numbered().lead("side by side")
        .means("Runs each of its `do` lines as a lane; the lanes take turns, a stimulus at a time.")
        .label("Lanes side by side")
        .template("parallel\n  do <use case>\n  do <use case>\nend");
    Set => row("set", Place::Statement, Slots::Assignment).trails_step()
        .means("Gives a variable or an attribute a new value.")
        .label("Change of data")
        .template("set <variable> = <variable>");
    New => row("new", Place::Statement, Slots::Creation).trails_step()
        .means("Makes an object of a collection, and gives it a name.")
        .label("New object")
        .template("new <collection> as [+made]");
    Delete => row("delete", Place::Statement, Slots::Values).trails_step()
        .means("Removes an object of a collection, and every link to it.")
        .label("Deleted object")
        .template("delete <object>");
    Covers => row("covers", Place::Statement, Slots::List).trails_step()
        .means("Says that a use which comes here exercises these requirements.")
        .label("Requirement covered")
        .template("covers <requirement>");
    Goto => row("goto", Place::Statement, Slots::Jump).lead("then")
        .means("Goes to a numbered statement or a named state of the same flow.")
        .label("Jump")
        .template("goto <target>");
    Break => row("break", Place::Exit { inside: Some(Keyword::Repeat) }, Slots::Jump).lead("then")
        .means("Leaves the innermost `repeat`.")
        .label("leave the loop");
    Resume => row("resume", Place::Exit { inside: Some(Keyword::Extension) }, Slots::Jump).lead("then")
        .means("Carries on where the extension was taken.")
        .label("carry on where this extension began");
    Abandon => row("abandon", Place::Exit { inside: None }, Slots::Jump).lead("then")
        .means("Ends the use case without its goal.")
        .label("end the use case without its goal");
    Return => row("return", Place::Exit { inside: None }, Slots::Jump).lead("then")
        .means("Ends the use case with its goal met.")
        .label("end the use case with its goal met");
    Quit => row("quit", Place::Exit { inside: None }, Slots::Jump).lead("then")
        .means("Ends the whole use.")
        .label("end the whole use");
    State => row("state", Place::Statement, Slots::Name)
        .means("Names a point of the flow, which `goto` can reach and the analysis counts.")
        .label("Named state")
        .template("state [+New state]");
    End => row("end", Place::End, Slots::None)
        .means("Closes the innermost open block.");

    Within => row("within", Place::Detail, Slots::Values)
        .means("Limits the time that the system may take for its step; `within 2s..5s` sets a least time too.")
        .label("Time limit")
        .template("within [2s]");
    Eventually => row("eventually", Place::Detail, Slots::Values)
        .means("Asks the system again, for so long, while its answer is wrong or missing.")
        .label("Time to become right")
        .template("eventually [5s]");
    Takes => row("takes", Place::Detail, Slots::Values)
        .means("Says how much time a step stands for in the field. No test waits for it.")
        .label("Time in the field")
        .template("takes [5min]");
    Costs => row("costs", Place::Detail, Slots::Values)
        .means("Says how much time a step needs in a test, where that is not what it takes.")
        .label("Time in a test")
        .template("costs [2s]");
    Severity => row("severity", Place::Detail, Slots::Name)
        .means("Says how bad a System step's failure is: `minor`, `major` or `critical`.")
        .label("Severity of its failure")
        .template("severity <severity>");
    Calls => row("calls", Place::Detail, Slots::List)
        .means("Links a step to operations of the design.")
        .label("Design operation called")
        .template("calls [Class.operation]");
    Id => row("id", Place::Detail, Slots::Name)
        .means("Gives a step a name that lasts when its text changes.")
        .label("Lasting id of the step")
        .template("id [Name]");

    Goal => row("goal", Place::Heading, Slots::ColonText).colon_follows().lead("Goal")
        .means("Says what the actor wants of the use case.")
        .template("goal: [what the actor wants]");
    Trigger => row("trigger", Place::Heading, Slots::ColonText).colon_follows().lead("Trigger")
        .means("Says what starts the use case.")
        .template("trigger: [what starts it]");
    Precondition => row("precondition", Place::Heading, Slots::ColonCondition).colon_follows().lead("Precondition")
        .means("States a condition that must hold when the use case starts.")
        .template("precondition: [true]");
    Postcondition => row("postcondition", Place::Heading, Slots::ColonCondition).colon_follows().lead("Postcondition")
        .means("States a condition that must hold when the use case meets its goal.")
        .template("postcondition: [true]");
    Input => row("input", Place::Field, Slots::Variable).colon_allowed().lead("Input")
        .means("Declares a local whose value is given by whoever includes the use case.")
        .label("Input")
        .template("input [+units]: [1..3] = [1]");
    Local => row("local", Place::Field, Slots::Variable).colon_allowed().lead("Local")
        .means("Declares a variable that starts afresh with each run of its flow.")
        .label("Local variable")
        .template("local [+count]: [0..3] = [0]");
    Interrupts => row("interrupts", Place::Field, Slots::Interrupt).colon_follows().yields_to_actor()
        .lead("Interrupts")
        .means("Makes a use case start by itself before a stimulus: by a chance, at a rate, or when a guard holds.")
        .label("Starts by itself")
        .template("interrupts: [1%]");
    Priority => row("priority", Place::Field, Slots::ColonText).colon_follows().yields_to_actor().lead("Priority")
        .means("Lets an interrupt come while those of a lower priority are under way.")
        .label("Priority of the interrupt")
        .template("priority: [1]");
    During => row("during", Place::Field, Slots::ColonName).colon_follows().yields_to_actor().lead("During")
        .means("Lets an interrupt come only while this use case runs, or that of another such line.")
        .label("Only during a use case")
        .template("during: <use case>");
    Note => row("note", Place::Field, Slots::ColonText).colon_follows().lead("Note")
        .means("Holds a remark for the reader.")
        .label("Note")
        .template("note: [a remark]");

    UseCase => row("use case", declaration(15, Group::Flows), Slots::UseCase).opens_block().no_lead()
        .means("Declares a flow with a goal: its fields, its main scenario and its extensions.")
        .label("Use case")
        .template("use case [+New use case]\n  1. <actor>: [does something]\n  2. System: [responds]\nend");
    Session => row("session", declaration(16, Group::Flows), Slots::None).opens_block().lead("Session")
        .means("Declares the flow of one whole use.")
        .label("Session")
        .template("session\n  do <use case>\nend");
    Actor => row("actor", declaration(7, Group::Actors), Slots::Actor).no_lead()
        .means("Declares someone or something that a test plays.")
        .label("Actor")
        .template("actor [+New actor]");
    Requirement => row("requirement", declaration(6, Group::Requirements), Slots::Requirement).colon_allowed().no_lead()
        .means("Declares a requirement, which `covers` can name.")
        .label("Requirement")
        .template("requirement [+R-]: [What must hold.]");
    Data => row("data", declaration(11, Group::Data), Slots::Variable).colon_allowed().lead("variable")
        .means("Declares a variable that lasts for the whole use.")
        .label("Variable")
        .template("data [+amount]: [0..3] = [0]");
    Param => row("param", declaration(9, Group::Data), Slots::Assignment)
        .means("Declares a constant, which a profile or `--set` can change.")
        .label("Param")
        .template("param [+chance] = [10%]");
    Invariant => row("invariant", declaration(12, Group::Data), Slots::Condition).unfit_for_actor().lead("always")
        .means("States a condition that must hold before every step, and at the end of the use.")
        .label("Invariant")
        .template("invariant [true]");
    Class => row("class", declaration(8, Group::Data), Slots::NamedValues).opens_block().colon_allowed()
        .means("Declares objects of the domain and their attributes; with `class Item: up to 3` they come and go.")
        .label("Class")
        .template("class [+Item]: [+first], [+second]\n  [+ready]: [bool] = [false]\nend");
    Pool => row("pool", declaration(13, Group::Pools), Slots::Name).opens_block()
        .means("Declares test data, as partitions with their weights and values.")
        .label("Pool")
        .template("pool [+Values]\n  [+usual] [90%]: [1, 2]\n  [+unusual]: [0]\nend");
    Profile => row("profile", declaration(10, Group::Profiles), Slots::Profile).opens_block()
        .means("Declares a kind of user, with its own values for params.")
        .label("Profile")
        .template("profile [+New profile]\nend");
    Variation => row("variation", declaration(3, Group::ProductLine), Slots::Variation).colon_allowed()
        .means("Declares a way in which products differ, and its variants.")
        .label("Variation")
        .template("variation [+Edition]: [+basic], [+full]");
    Rule => row("rule", declaration(4, Group::ProductLine), Slots::Values)
        .means("Says that one variant or variation requires or excludes another.")
        .label("Rule")
        .template("rule <variant> [requires] <variation>");
    Product => row("product", declaration(5, Group::ProductLine), Slots::NamedValues).colon_allowed()
        .means("Names a product, and lists its variants.")
        .label("Product")
        .template("product [New product]: <variant>");
    Workload => row("workload", declaration(17, Group::Workloads), Slots::Name).opens_block()
        .means("Says how many users run a flow at once, and what the system must achieve.")
        .label("Workload")
        .template("workload <use case>\n  users [10]\n  duration [1min]\n  think time [5s]\nend");
    Default => row("default", declaration(14, Group::Model), Slots::Default)
        .colon_allowed().unfit_for_actor().lead("unasked")
        .means("Says what a test does when the system says something unasked.")
        .label("Message to ignore")
        .template("default ignore: [shows a banner]");
    Model => row("model", declaration(1, Group::Model), Slots::Name).lead("name")
        .means("Names the model.")
        .template("model [Name]");
    Include => row("include", declaration(2, Group::Model), Slots::Quoted).colon_allowed()
        .means("Reads the declarations of another file, or the requirements of a sheet.")
        .template("include \"[other.usage]\"");
}

impl Keyword {
    /// The keyword that a line starts with, if it starts with this word. Letter case does not count.
    pub fn from_word(word: &str) -> Option<Keyword> {
        let starts = |keyword: &Keyword| {
            let spelling = keyword.spelling().as_bytes();
            matches!(spelling.get(word.len()), None | Some(b' '))
                && spelling.get(..word.len()).is_some_and(|first| first.eq_ignore_ascii_case(word.as_bytes()))
        };
        Keyword::ALL.iter().copied().find(starts)
    }

    /// The lines at the head of a use case, in their order.
    pub fn headings() -> impl Iterator<Item = Keyword> {
        Keyword::ALL.iter().copied().filter(|keyword| keyword.place() == Place::Heading)
    }

    pub fn spelling(self) -> &'static str {
        self.info().spelling
    }

    /// The first word of its spelling.
    pub fn word(self) -> &'static str {
        self.spelling().split_once(' ').map_or(self.spelling(), |(first, _)| first)
    }

    pub fn place(self) -> Place {
        self.info().place
    }

    #[cfg(feature = "internals")]
    pub fn meaning(self) -> &'static str {
        self.info().meaning
    }

    /// Its template as a reader sees it: free text is filled in, and `<kind>` stands for a name.
    #[cfg(feature = "internals")]
    pub fn form(self) -> String {
        self.info().template.replace("[+R-]", "R-1").replace("[+", "").replace(['[', ']'], "")
    }

    /// Whether its line is a step in a model that has an actor of this name.
    pub fn yields_to_actor(self) -> bool {
        self.info().colon == Colon::Follows && !self.info().unfit_for_actor
    }

    pub fn is_declaration(self) -> bool {
        matches!(self.place(), Place::Declaration { .. })
    }

    pub fn is_flow(self) -> bool {
        matches!(self.place(), Place::Declaration { group: Group::Flows, .. })
    }

    /// Whether it starts a further part of a block that `opener` opened.
    pub fn divides(self, opener: Keyword) -> bool {
        self.place() == Place::Part(opener) || self.place() == Place::Extension && opener.is_flow()
    }
}

#[cfg(feature = "internals")]
impl Place {
    /// Where this is, as the manual says it.
    pub fn describe(self) -> String {
        match self {
            Place::Declaration { .. } => "outside any block".into(),
            Place::Heading | Place::Field => "at the head of a use case or the session".into(),
            Place::Statement | Place::Exit { inside: None } => "in a flow".into(),
            Place::Exit { inside: Some(block) } | Place::Part(block) => format!("inside `{}`", block.spelling()),
            Place::Detail => "after a step".into(),
            Place::Extension => "after the main scenario of a flow".into(),
            Place::End => "at the end of a block".into(),
        }
    }
}

/// What a line of code was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Keyword(Keyword),
    Step,
    /// A line of a pool, a class, a profile or a workload.
    Entry,
    Unknown,
}

impl LineKind {
    pub fn keyword(self) -> Option<Keyword> {
        match self {
            LineKind::Keyword(keyword) => Some(keyword),
            LineKind::Step | LineKind::Entry | LineKind::Unknown => None,
        }
    }

    pub fn is(self, keyword: Keyword) -> bool {
        self == LineKind::Keyword(keyword)
    }

    pub fn is_declaration(self) -> bool {
        self.keyword().is_some_and(Keyword::is_declaration)
    }

    pub fn opens_block(self) -> bool {
        self.keyword().is_some_and(|keyword| keyword.info().opens_block)
    }

    /// What messages and the page call it.
    pub fn name(self) -> &'static str {
        match self {
            LineKind::Keyword(keyword) => keyword.word(),
            LineKind::Step => "step",
            LineKind::Entry => "entry",
            LineKind::Unknown => "",
        }
    }
}

/// What the lines of a workload start with.
pub const WORKLOAD_SETTINGS: [&str; 9] =
    ["setup", "users", "duration", "think time", "ramp up", "start delay", "dependability", "average", "percentage"];

/// Words that an expression takes for its own where it expects a name.
pub const OPERAND_WORDS: [&str; 5] = ["if", "not", "true", "false", "succeeded"];

/// The types of carried values. A pool or a class may take either name.
pub const CARRIED_TYPES: [&str; 2] = ["text", "number"];

/// Whether an actor of this name is built in, or would make a step of a line that is none.
pub fn is_unfit_for_actor(name: &str) -> bool {
    [SYSTEM, GIVEN].iter().any(|built_in| name.eq_ignore_ascii_case(built_in))
        || Keyword::from_word(name).is_some_and(|keyword| keyword.info().unfit_for_actor)
}

/// Whether an expression, a branch, a type or a pool's line would take this word for its own.
pub fn is_unfit_for_identifier(word: &str) -> bool {
    OPERAND_WORDS.iter().chain(&["when", "none", "end", "bool"]).any(|own| word.eq_ignore_ascii_case(own))
}
