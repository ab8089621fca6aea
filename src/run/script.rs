//! Plays one test from its script.
//!
//! A test follows its script up to the system's first choice of its own. From there a saved test can only wait to
//! see whether the system agrees, and a live one is handed to a [`Follower`].

use super::follow::Follower;
use super::judge::Halt;
use super::player::{Abort, Played, Player};
use crate::base::diagnostic::Diagnostic;
use crate::suite::{self, Step, StepIndex, Test, Verdict};

/// Makes the follower that takes over after the steps that have been played from a script.
pub(super) type Follow<'a, 'f, 'm> = &'a dyn Fn(&Player<'_, 'm>) -> Result<Follower<'f, 'm>, Diagnostic>;

/// Plays a whole test. Only a live one can `follow` the system's choices.
pub(super) fn play<'m>(
    mut player: Player<'_, 'm>,
    test: Test<'m>,
    index: &StepIndex,
    follow: Option<Follow<'_, '_, 'm>>,
) -> Result<Played<'m>, Diagnostic> {
    let mut follower = None;
    let ending = play_steps(&mut player, &test, follow, &mut follower);
    let mut played = player.finish(&test.id, ending, index)?;
    let passed = played.record.verdict == Verdict::Pass;
    let in_doubt = if passed { Vec::new() } else { requirements_in_doubt(&played, &test, follower.as_ref()) };

    if played.record.verdict == Verdict::Fail && played.at.as_ref().is_some_and(|step| !step.is_observation()) {
        played.record.severity = match &follower {
            Some(follower) => follower.severity_of_answers(),
            None => suite::severity_of_answers(&test, played.steps.len()),
        };
    }

    if played.record.verdict == Verdict::Fail {
        played.replay = match &follower {
            Some(follower) => follower.replay(&played).ok(),
            None => Some(cut_short(&test, played.steps.len() + usize::from(played.at.is_some()))),
        };
    }

    let record = &mut played.record;
    match follower {
        Some(follower) => {
            record.requirements = follower.requirements();
            record.use_cases = passed.then(|| suite::use_cases(&played.steps));
            played.labels = follower.labels;
        }
        None if passed => {
            record.requirements = test.requirements.iter().map(|id| id.to_string()).collect();
            record.use_cases = Some(suite::use_cases(&test.steps));
        }
        None => {
            record.requirements = suite::witnessed(played.steps.iter().chain(&played.at));
            // What would have come after a choice of the system's is not known, since the test did not get there.
            let is_open = follow.is_some() && (test.steps.iter().any(is_choice) || !test.alternatives.is_empty());
            record.use_cases = (!is_open).then(|| suite::use_cases(&test.steps));
        }
    }
    for requirement in &in_doubt {
        if !record.requirements.contains(requirement) {
            record.requirements.push(requirement.clone());
        }
    }
    if record.verdict == Verdict::Fail {
        record.blamed = Some(in_doubt);
    }
    record.profile = test.profile.map(String::from);
    Ok(played)
}

/// The first steps of a test, and the system's answers that follow them.
fn cut_short<'m>(test: &Test<'m>, reached: usize) -> Test<'m> {
    let end = reached + test.steps.iter().skip(reached).take_while(|step| step.is_observation()).count();
    let alternatives = test.steps.get(end).map_or(&test.alternatives, |next| &next.alternatives).clone();
    Test { id: test.id.clone(), steps: test.steps.iter().take(end).cloned().collect(), alternatives, ..Test::default() }
}

/// Whether the system may rightly do something else in place of this step.
fn is_choice(step: &Step) -> bool {
    step.optional || !step.alternatives.is_empty()
}

/// A follower that takes over is left in `follower`, however the test ends.
fn play_steps<'f, 'm>(
    player: &mut Player<'_, 'm>,
    test: &Test<'m>,
    follow: Option<Follow<'_, 'f, 'm>>,
    follower: &mut Option<Follower<'f, 'm>>,
) -> Result<(), Abort> {
    player.reset(&test.id)?;
    for step in &test.steps {
        if is_choice(step)
            && let Some(follow) = follow
        {
            return follower.insert(follow(player)?).lead(player);
        }
        play_step(player, step.clone())?;
    }
    if !test.alternatives.is_empty()
        && let Some(follow) = follow
    {
        return follower.insert(follow(player)?).lead(player);
    }
    expect(player, None, &test.alternatives, true)
}

fn play_step<'m>(player: &mut Player<'_, 'm>, mut step: Step<'m>) -> Result<(), Abort> {
    // The adapter is told of these beside the step, and not within it.
    let alternatives = std::mem::take(&mut step.alternatives);
    let optional = std::mem::take(&mut step.optional);
    if step.is_observation() {
        expect(player, Some(&step), &alternatives, optional)?;
        player.accept(step)?;
    } else {
        // The system must have said all that it has to say before an actor goes on.
        expect(player, None, &alternatives, true)?;
        player.stimulate(step)?;
    }
    Ok(())
}

/// Waits for the `scripted` step or, without one, for silence. Anything else that is allowed is inconclusive.
fn expect<'m>(
    player: &mut Player<'_, 'm>,
    scripted: Option<&Step<'m>>,
    alternatives: &[Step<'m>],
    optional: bool,
) -> Result<(), Abort> {
    let expected: Vec<&Step> = scripted.into_iter().chain(alternatives).collect();
    let heard = player.listen(&expected, optional, |observed, said| {
        Ok(expected.iter().position(|step| observed.fits_given(step, said)))
    })?;
    let instead = match (heard, scripted) {
        (None, None) | (Some(0), Some(_)) => return Ok(()),
        (None, Some(_)) => "said nothing".into(),
        (Some(other), _) => {
            player.check_time(expected[other], player.waited())?;
            format!("chose `{}`", player.shown(expected[other]).sentence())
        }
    };
    let message = format!("the system rightly {instead}, which a saved test cannot follow; run the model itself");
    Err(Halt::new(Verdict::Inconclusive, message).into())
}

/// Those that are shown by the step at which a test stopped or, if it stopped at none, by the step before.
fn requirements_in_doubt(played: &Played, test: &Test, follower: Option<&Follower>) -> Vec<String> {
    let reached = played.steps.len() + usize::from(played.at.is_some());
    let Some(place) = reached.checked_sub(1) else { return Vec::new() };
    match follower {
        // A fault of the model in steps that the test never took must not cost it its verdict.
        Some(follower) => suite::blamed(&follower.rest_of_exchange(played).unwrap_or_default(), place),
        None => suite::blamed(&test.steps, place),
    }
}
