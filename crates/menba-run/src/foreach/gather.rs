//! Runs shards side by side, and for a rerun brings their outputs together.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use menba_model::{IoContext, Result};
use menba_records::path_from_text;

use super::unit::Unit;
use crate::scratch::Scratch;

/// The answers are in the order of the items.
pub(super) fn side_by_side<T: Sync, A: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> A + Sync,
) -> Vec<A> {
    let next = AtomicUsize::new(0);
    let take = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(numbers.map_while(|it| Some((it, work(items.get(it)?)))))
    };
    let mut answers = thread::scope(|scope| {
        let helpers =
            (1..jobs.min(items.len())).map(|_| thread::Builder::new().spawn_scoped(scope, take));
        let (helpers, mut answers) = (Vec::from_iter(helpers.flatten()), take());
        for helper in helpers {
            answers.extend(
                helper
                    .join()
                    .unwrap_or_else(|it| std::panic::resume_unwind(it)),
            );
        }
        answers
    });
    answers.sort_by_key(|answer| answer.0);
    answers.into_iter().map(|answer| answer.1).collect()
}

/// Moves what each unit writes into `whole`. Gives the first failure, if one fails.
pub(crate) fn gather<'a, F: Send>(
    units: &[Unit],
    whole: &Scratch<'_>,
    run: impl Fn(&Unit) -> Result<Result<Scratch<'a>, F>> + Sync,
) -> Result<Option<F>> {
    let work = whole.work();
    let run_and_move = |unit: &Unit| {
        let own = match run(unit)? {
            Ok(scratch) => scratch,
            Err(failure) => return Ok(Some(failure)),
        };
        for (path, shape) in &unit.recipe.outputs {
            match own.output(path, *shape) {
                // Whoever reads the whole finds that it is missing.
                Err(error) if error.code().blames_data() => continue,
                listed => listed?,
            };
            let [from, to] = [&own.work(), &work].map(|it| it.join(path_from_text(path)));
            let folder = fs::create_dir_all(to.parent().unwrap_or(&work));
            folder
                .and_then(|()| fs::rename(from, &to))
                .cannot("write", path)?;
        }
        Ok(None)
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let failures = side_by_side(units, cores, run_and_move).into_iter();
    failures.filter_map(Result::transpose).next().transpose()
}
